// An editor's text as one string. To patch the last one is much quicker than to join all lines again.
import type { Text, Transaction } from "@codemirror/state";

export class FlatText {
  private doc: Text | null = null;
  private text = "";

  after({ startState, changes, newDoc }: Transaction) {
    // `toString` adds line to line, and a string made that way is slow to read for the first time.
    const before = startState.doc === this.doc ? this.text : startState.doc.toJSON().join("\n");
    const pieces = [];
    let end = 0;
    changes.iterChanges((from, to, _from, _to, inserted) => {
      pieces.push(before.slice(end, from), inserted.toJSON().join("\n"));
      end = to;
    });
    pieces.push(before.slice(end));
    [this.doc, this.text] = [newDoc, pieces.join("")];
    return this.text;
  }
}
