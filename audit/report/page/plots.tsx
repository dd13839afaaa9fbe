// The bench's plots, as SVG.
import type { VNode } from "preact";
import { groupedBy } from "../../../system/grouped";
import type { GpuMeasurement, Jitter } from "../../measurement";
import { counted, oneLine } from "../text";
import { axisOf, dots, figure } from "./axis";

export interface PlottedGpu extends GpuMeasurement {
  node: string;
  flagged: boolean;
}

export const rates = [
  { key: "hostToDevice", title: "Host to device", unit: "GB/s" },
  { key: "deviceToHost", title: "Device to host", unit: "GB/s" },
  { key: "deviceToDevice", title: "Device to device", unit: "GB/s" },
  { key: "sgemmTflops", title: "SGEMM", unit: "TFLOP/s" },
] as const;

function labelOf({ node, busId }: PlottedGpu): string {
  const name = node.length > 14 ? `${oneLine(node, 7)}${[...node].slice(-7).join("")}` : node;
  return oneLine(`${name} ${busId.replace(/^0+:|\.0$/g, "")}`, 24);
}

const [width, left, right, rowHeight, cloudHeight] = [520, 150, 470, 18, 40];
/** With more GPUs than this, a model's GPUs are dots, and only the flagged and the slowest get a bar. */
const mostBars = 24;
const mostSingledOut = 6;

export function RatePlot({ gpus, rate }: { gpus: PlottedGpu[]; rate: (typeof rates)[number] }): VNode {
  const measured = gpus.flatMap((gpu) => {
    const value = gpu[rate.key];
    return value !== undefined && Number.isFinite(value) ? [{ gpu, value }] : [];
  });
  if (measured.length === 0) return <></>;
  const x = axisOf(0, Math.max(...measured.map((it) => it.value)), [left, right]);
  const marks: VNode[] = [];
  let y = 0;
  for (const sameModel of groupedBy(measured, (it) => it.gpu.name)) {
    const slowestFirst = sameModel.toSorted((a, b) => a.value - b.value);
    const [low, high] = [Math.floor, Math.ceil].map(
      (round) => slowestFirst[round((sameModel.length - 1) / 2)]?.value,
    );
    const median = ((low ?? 0) + (high ?? 0)) / 2;
    marks.push(
      <text class="model" x="0" y={y + 16}>
        {oneLine(sameModel[0].gpu.name, 40)}
        {sameModel.length > 1 && (
          <tspan>
            {" "}
            · {counted(sameModel.length, "GPU")}, median {figure(median)}
          </tspan>
        )}
      </text>,
    );
    const top = (y += 23);
    let bars: typeof measured = sameModel;
    if (measured.length > mostBars && sameModel.length > mostSingledOut) {
      const cloud = (flagged: boolean): string =>
        dots(
          sameModel.flatMap(({ gpu, value }, i) =>
            gpu.flagged === flagged
              ? [[x.at(value), top + 3 + (i / sameModel.length) * (cloudHeight - 8)]]
              : [],
          ),
        );
      marks.push(
        <>
          <text class="end" x={left - 8} y={y + cloudHeight / 2 + 2}>
            all, a dot each
          </text>
          <path class="dots" d={cloud(false)} />
          <path class="dots flagged" d={cloud(true)} />
        </>,
      );
      y += cloudHeight;
      bars = slowestFirst.filter((it, i) => i === 0 || it.gpu.flagged).slice(0, mostSingledOut);
    }
    for (const { gpu, value } of bars) {
      marks.push(
        <g class={gpu.flagged ? "flagged" : undefined}>
          <text class="end" x={left - 8} y={y + 11}>
            {gpu.flagged && "▲ "}
            {labelOf(gpu)}
          </text>
          <rect x={left} y={y + 1} width={(x.at(value) - left).toFixed(1)} height="12" rx="2" />
          <text class="value" x={x.at(value) + 6} y={y + 11}>
            {figure(value)}
          </text>
        </g>,
      );
      y += rowHeight;
    }
    if (sameModel.length > 1) marks.unshift(<path class="median" d={`M${x.at(median)} ${top - 2}V${y}`} />);
  }
  return (
    <figure>
      <figcaption>
        {rate.title} <small>{rate.unit}, more is better</small>
      </figcaption>
      <svg
        viewBox={`0 0 ${width} ${y + 40}`}
        role="img"
        aria-label={`${rate.title} of each GPU, in ${rate.unit}`}
      >
        <path
          class="grid"
          d={x.ticks.map((it) => `M${x.at(it)} 22V${y + 6}`).join("") + `M${left} ${y + 2}H${right}`}
        />
        {marks}
        {x.ticks.map((it) => (
          <text class="tick" x={x.at(it)} y={y + 19}>
            {it.toLocaleString("en-US")}
          </text>
        ))}
        <text class="tick" x={(left + right) / 2} y={y + 35}>
          {rate.unit}
        </text>
      </svg>
    </figure>
  );
}

export function JitterPlot({ gpu, jitter }: { gpu: PlottedGpu; jitter: Jitter }): VNode {
  const { times, medianMicroseconds: median, p99Microseconds: p99, maxMicroseconds: max } = jitter;
  // One stall must not flatten all the other runs.
  const top = Math.min(max, p99 + 2 * (p99 - jitter.minMicroseconds));
  const x = axisOf(0, times.length, [52, 340]);
  const y = axisOf(Math.min(jitter.minMicroseconds, top), top, [130, 8]);
  const ceiling = y.ticks.at(-1) ?? top;
  const points = (above: boolean): string =>
    dots(
      times.flatMap((it, i) => (it > ceiling === above ? [[x.at(i + 1), y.at(Math.min(it, ceiling))]] : [])),
    );
  return (
    <figure>
      <figcaption>
        {gpu.flagged && <span class="flagged">▲ </span>}
        {oneLine(gpu.node, 80)} {oneLine(gpu.busId, 20)} <small>{oneLine(gpu.name, 40)}</small>
      </figcaption>
      <svg
        viewBox="0 0 360 166"
        role="img"
        aria-label={`The time of each of ${times.length} runs, in microseconds`}
      >
        <path
          class="grid"
          d={
            y.ticks.map((it) => `M48 ${y.at(it)}H340`).join("") +
            x.ticks.map((it) => `M${x.at(it)} 130v4`).join("")
          }
        />
        {y.ticks.map((it) => (
          <text class="tick end" x="44" y={y.at(it) + 4}>
            {it}
          </text>
        ))}
        {x.ticks.map((it) => (
          <text class="tick" x={x.at(it)} y="147">
            {it}
          </text>
        ))}
        <text class="tick" x="196" y="162">
          run
        </text>
        <text class="tick" transform="translate(10 69)rotate(-90)">
          µs
        </text>
        <path class="dots runs" d={points(false)} />
        <path class="dots above" d={points(true)} />
        <path class="median" d={`M52 ${y.at(median)}H340`} />
      </svg>
      <small>
        Median {figure(median)} µs, p99 {figure(p99)}, max {figure(max)}
        {max > ceiling && " (grey: off the scale)"}. {jitter.wrong} of {jitter.runs} wrong.
      </small>
    </figure>
  );
}
