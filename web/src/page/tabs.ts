// The page's tabs, in order. An embed has only the first two.
import { FRAMES_TAB, METADATA_TAB, type Tab } from "../view/details";

export const TABS: Tab[] = [FRAMES_TAB, METADATA_TAB];
