/** 32-bit FNV-1a of the UTF-16 units. It tells whether a text is one seen before, without keeping that text. */
export function hash(text: string) {
  let sum = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return sum >>> 0;
}
