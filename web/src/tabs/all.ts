// The tabs, in order. The page has them all, and an embed those that it names.
import { CompareTab } from "../explain/compare";
import { LoopsTab } from "../explain/loops";
import { OccupancyTab } from "../explain/occupancy";
import { PipelineTab } from "../explain/pipeline";
import { PressureTab } from "../explain/pressure";
import { ScratchTab } from "../explain/scratch";
import { UniformityTab } from "../explain/uniformity";
import { FRAMES_TAB } from "../results/frames";
import { METADATA_TAB } from "../results/metadata";
import type { Tab } from "../view/details";
import { CHECK_TAB } from "../workbench/check";
import { RUN_TAB } from "../workbench/run";

export const TABS: Tab[] = [
  FRAMES_TAB,
  METADATA_TAB,
  { name: "occupancy", title: "Occupancy", View: OccupancyTab },
  { name: "pressure", title: "Pressure", View: PressureTab },
  { name: "loops", title: "Loops", View: LoopsTab },
  { name: "scratch", title: "Scratch", View: ScratchTab },
  { name: "uniformity", title: "Uniformity", View: UniformityTab, needsOurCode: true },
  { name: "pipeline", title: "Pipeline", View: PipelineTab, isWide: true, needsOurCode: true },
  { name: "compare", title: "Compare", View: CompareTab, isWide: true },
  RUN_TAB,
  CHECK_TAB,
];
