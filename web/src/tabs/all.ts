// The tabs, in order. The page has them all, and an embed those that it names.
import { FRAMES_TAB } from "../results/frames";
import { METADATA_TAB } from "../results/metadata";
import type { Tab } from "../view/details";
import { onDemand } from "./on-demand";

export const TABS: Tab[] = [
  FRAMES_TAB,
  METADATA_TAB,
  { name: "occupancy", title: "Occupancy", View: onDemand("OccupancyTab") },
  { name: "pressure", title: "Pressure", View: onDemand("PressureTab") },
  { name: "loops", title: "Loops", View: onDemand("LoopsTab") },
  { name: "scratch", title: "Scratch", View: onDemand("ScratchTab") },
  { name: "uniformity", title: "Uniformity", View: onDemand("UniformityTab"), needsOurCode: true },
  { name: "pipeline", title: "Pipeline", View: onDemand("PipelineTab"), isWide: true, needsOurCode: true },
  { name: "compare", title: "Compare", View: onDemand("CompareTab"), isWide: true },
  { name: "run", title: "Run", View: onDemand("RunTab"), isWide: true },
  { name: "check", title: "Check", View: onDemand("CheckTab"), isWide: true },
];
