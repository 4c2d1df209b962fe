// The views that the first assembly does not need. The page has them in a script of their own.
export { CompareTab } from "../explain/compare";
export { LoopsTab } from "../explain/loops";
export { OccupancyTab } from "../explain/occupancy";
export { PipelineTab } from "../explain/pipeline";
export { PressureTab } from "../explain/pressure";
export { ScratchTab } from "../explain/scratch";
export { UniformityTab } from "../explain/uniformity";
export { CheckTab } from "../workbench/check";
export { RunTab } from "../workbench/run";
