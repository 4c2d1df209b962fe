import { definePart } from "../document/part";
import { field } from "../document/snapshot";

/** The first line in view in each editor, and how many pixels down the tab of that name is. 0 is the top. */
export const SCROLL = definePart("scroll", {
  ir: field.count,
  assembly: field.count,
  tab: field.text,
  pixels: field.count,
});
