// The bench's plots, as SVG.
import type { VNode } from "preact";
import { groupedBy } from "../../../system/grouped";
import type { GpuMeasurement, Jitter } from "../../measurement";
import { counted, oneLine } from "../text";
import { axisOf, dots, figure } from "./axis";

export interface Card extends GpuMeasurement {
  node: string;
  flagged: boolean;
}

export const rates = [
  { key: "hostToDevice", title: "Host to device", unit: "GB/s" },
  { key: "deviceToHost", title: "Device to host", unit: "GB/s" },
  { key: "deviceToDevice", title: "Device to device", unit: "GB/s" },
  { key: "sgemmTflops", title: "SGEMM", unit: "TFLOP/s" },
] as const;

function labelOf({ node, busId }: Card): string {
  const name = node.length > 14 ? `${oneLine(node, 7)}${[...node].slice(-7).join("")}` : node;
  return oneLine(`${name} ${busId.replace(/^0+:|\.0$/g, "")}`, 24);
}

const [width, left, right, rowHeight, cloudHeight] = [520, 150, 470, 18, 40];
/** With more cards than this, a model's cards are dots, and only the flagged and the slowest get a bar. */
const mostBars = 24;
const mostSingledOut = 6;

export function RatePlot({ cards, rate }: { cards: Card[]; rate: (typeof rates)[number] }): VNode {
  const measured = cards.flatMap((card) => {
    const value = card[rate.key];
    return value !== undefined && Number.isFinite(value) ? [{ card, value }] : [];
  });
  if (measured.length === 0) return <></>;
  const x = axisOf(0, Math.max(...measured.map((it) => it.value)), [left, right]);
  const marks: VNode[] = [];
  let y = 0;
  for (const twins of groupedBy(measured, (it) => it.card.name)) {
    const slowestFirst = twins.toSorted((a, b) => a.value - b.value);
    const [low, high] = [Math.floor, Math.ceil].map(
      (round) => slowestFirst[round((twins.length - 1) / 2)]?.value,
    );
    const median = ((low ?? 0) + (high ?? 0)) / 2;
    marks.push(
      <text class="model" x="0" y={y + 16}>
        {oneLine(twins[0].card.name, 40)}
        {twins.length > 1 && (
          <tspan>
            {" "}
            · {counted(twins.length, "card")}, median {figure(median)}
          </tspan>
        )}
      </text>,
    );
    const top = (y += 23);
    let bars: typeof measured = twins;
    if (measured.length > mostBars && twins.length > mostSingledOut) {
      const cloud = (flagged: boolean): string =>
        dots(
          twins.flatMap(({ card, value }, i) =>
            card.flagged === flagged ? [[x.at(value), top + 3 + (i / twins.length) * (cloudHeight - 8)]] : [],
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
      bars = slowestFirst.filter((it, i) => i === 0 || it.card.flagged).slice(0, mostSingledOut);
    }
    for (const { card, value } of bars) {
      marks.push(
        <g class={card.flagged ? "flagged" : undefined}>
          <text class="end" x={left - 8} y={y + 11}>
            {card.flagged && "▲ "}
            {labelOf(card)}
          </text>
          <rect x={left} y={y + 1} width={(x.at(value) - left).toFixed(1)} height="12" rx="2" />
          <text class="value" x={x.at(value) + 6} y={y + 11}>
            {figure(value)}
          </text>
        </g>,
      );
      y += rowHeight;
    }
    if (twins.length > 1) marks.unshift(<path class="median" d={`M${x.at(median)} ${top - 2}V${y}`} />);
  }
  return (
    <figure>
      <figcaption>
        {rate.title} <small>{rate.unit}, more is better</small>
      </figcaption>
      <svg
        viewBox={`0 0 ${width} ${y + 40}`}
        role="img"
        aria-label={`${rate.title} of each card, in ${rate.unit}`}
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

export function JitterPlot({ card, jitter }: { card: Card; jitter: Jitter }): VNode {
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
        {card.flagged && <span class="flagged">▲ </span>}
        {oneLine(card.node, 80)} {oneLine(card.busId, 20)} <small>{oneLine(card.name, 40)}</small>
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
