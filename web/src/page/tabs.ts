// The page's tabs, in order. An embed has only the first two.
import { FRAMES_TAB, METADATA_TAB, type Tab } from "../view/details";
import { CHECK_TAB } from "../workbench/check";
import { RUN_TAB } from "../workbench/run";

export const TABS: Tab[] = [FRAMES_TAB, METADATA_TAB, RUN_TAB, CHECK_TAB];
