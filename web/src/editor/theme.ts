// CodeMirror's look, from the colours in controls/base.css.
import { EditorView } from "@codemirror/view";
import { StyleModule } from "style-mod";

// In a document CodeMirror adds a <style> element, which a strict content security policy blocks.
// In a shadow root it adopts a constructed sheet, which is allowed. Have it do the same in documents.
const mountInShadow = StyleModule.mount;
const documentSheet = new CSSStyleSheet();
const mounted = new Set<StyleModule>();
StyleModule.mount = (root, modules, options) => {
  if (root !== document) return mountInShadow(root, modules, options);
  if (mounted.size === 0) document.adoptedStyleSheets = [...document.adoptedStyleSheets, documentSheet];
  for (const module of [modules].flat()) {
    mounted.delete(module);
    mounted.add(module);
  }
  documentSheet.replaceSync([...mounted].map((module) => module.getRules()).join("\n"));
};

const surface = { backgroundColor: "var(--raised)", color: "var(--text)" };
const control = {
  ...surface,
  backgroundImage: "none",
  border: "1px solid var(--control-border)",
  borderRadius: "5px",
  fontSize: "12px",
};

export const theme = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5", fontVariantLigatures: "none" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 12px 0 8px" },
  ".cm-gutters": { backgroundColor: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 6px 0 12px", minWidth: "40px", cursor: "pointer" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: "var(--selection)",
  },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-searchMatch": { backgroundColor: "var(--related)", outline: "1px solid var(--warning)" },
  ".cm-searchMatch-selected": { backgroundColor: "var(--selection)" },
  ".cm-panels": { backgroundColor: "var(--chrome)", color: "var(--text)", zIndex: "2" },
  ".cm-panels-top": { borderBottom: "1px solid var(--border)" },
  ".cm-panel.cm-search [name=close]": { color: "var(--text)", fontSize: "18px", padding: "0 6px" },
  ".cm-textfield": control,
  ".cm-button": control,
  ".cm-tooltip": { ...surface, border: "1px solid var(--border)", borderRadius: "6px", maxWidth: "min(640px, 90vw)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { backgroundColor: "var(--selection)", color: "var(--text)" },
});
