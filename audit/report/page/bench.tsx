import type { VNode } from "preact";
import { groupedBy } from "../../../system/grouped";
import type { Measurement, PcieLink } from "../../measurement";
import { counted, shownTime } from "../text";
import { figure } from "./axis";
import { Findings } from "./findings";
import { facetOf, filtered, NodesCell, Table } from "./parts";
import { JitterPlot, type PlottedGpu, RatePlot, rates } from "./plots";

/** Each plot holds 1,000 points, so a large fleet cannot have one for every GPU. */
const mostJitterPlots = 12;

function linkText(link: PcieLink): string {
  const [now, best] = [`Gen${link.generation} x${link.width}`, `Gen${link.maxGeneration} x${link.maxWidth}`];
  return now === best ? now : `${now} of ${best}`;
}

function JitterPlots({ gpus }: { gpus: PlottedGpu[] }): VNode {
  const timed = gpus.flatMap((gpu) => (gpu.jitter?.times.length ? [{ gpu, jitter: gpu.jitter }] : []));
  if (timed.length === 0) return <></>;
  const spread = ({ jitter }: (typeof timed)[number]): number =>
    jitter.p99Microseconds / jitter.medianMicroseconds;
  const few = timed.length <= mostJitterPlots;
  const shown = few
    ? timed
    : timed
        .toSorted((a, b) => Number(b.gpu.flagged) - Number(a.gpu.flagged) || spread(b) - spread(a))
        .slice(0, mostJitterPlots);
  return (
    <>
      <h3>
        Jitter{" "}
        <small>
          the time of each repeated run
          {!few && `, for ${shown.length} of ${timed.length} GPUs: the flagged, then the least steady`}
        </small>
      </h3>
      <div class="plots small">
        {shown.map((it) => (
          <JitterPlot {...it} />
        ))}
      </div>
    </>
  );
}

function GpuTable({ nodes }: Measurement): VNode {
  const titles = ["Node", "Bus id", "GPU", ...rates.map((it) => `${it.title} ${it.unit}`)];
  const rows = nodes.flatMap(({ name, gpus, findings }) =>
    gpus
      .filter((it) => it.status === "measured")
      .map(({ jitter, pcie, ...gpu }) => {
        const own = findings.filter((it) => it.subject === gpu.busId);
        const numbers = [
          ...rates.map((it) => gpu[it.key]),
          jitter?.medianMicroseconds,
          jitter?.p99Microseconds,
        ];
        const cells = [gpu.busId, gpu.name, ...numbers.map((it) => (it === undefined ? "–" : figure(it)))];
        return (
          <tr {...filtered([name], own.map(facetOf))} class={own[0]?.severity}>
            <th>
              {own.length > 0 && "▲ "}
              {name}
            </th>
            {[...cells, jitter?.wrong ?? "–", pcie ? linkText(pcie) : "–"].map((it) => (
              <td>{it}</td>
            ))}
          </tr>
        );
      }),
  );
  if (rows.length === 0) return <></>;
  return (
    <details open={rows.length <= 32}>
      <summary>Every GPU's figures</summary>
      <Table
        label="Every GPU's figures"
        kind="gpus"
        titles={[...titles, "Median µs", "p99 µs", "Wrong", "PCIe"]}
      >
        {rows}
      </Table>
    </details>
  );
}

function NotMeasured({ nodes }: Measurement): VNode {
  const all = nodes.flatMap(({ name, status, message, gpus }) => [
    ...(status !== "measured" && (message || gpus.length === 0)
      ? [{ name, what: "all", status, why: message }]
      : []),
    ...gpus.flatMap((it) =>
      it.status === "measured" ? [] : [{ name, what: it.busId, status: it.status, why: it.reason }],
    ),
  ]);
  if (all.length === 0) return <></>;
  return (
    <>
      <h3>Not measured</h3>
      <Table label="Not measured" kind="list" titles={["Nodes", "GPU", "Status", "Why"]}>
        {groupedBy(all, (it) => [it.what, it.status, it.why]).map((same) => {
          const names = same.map((it) => it.name);
          return (
            <tr {...filtered(names, [])}>
              <NodesCell names={names} />
              <td>{same[0].what}</td>
              <td>{same[0].status}</td>
              <td>{same[0].why}</td>
            </tr>
          );
        })}
      </Table>
    </>
  );
}

export function Bench({ measurement }: { measurement: Measurement }): VNode {
  const gpus = measurement.nodes.flatMap(({ name, gpus, findings }) =>
    gpus.map((it): PlottedGpu => ({
      ...it,
      node: name,
      flagged: findings.some(({ subject }) => subject === it.busId),
    })),
  );
  const measured = gpus.filter((it) => it.status === "measured").length;
  return (
    <section id="bench">
      <h2>
        Bench{" "}
        <small>
          {measured} of {counted(gpus.length, "GPU")} measured, {gpus.filter((it) => it.flagged).length}{" "}
          flagged · {shownTime(measurement.at)}
        </small>
      </h2>
      {measured > 0 && (
        <p class="legend">
          <span class="flagged">▲</span> and squares mark a GPU that has a finding. A dashed line is the
          median of a model.
        </p>
      )}
      <div class="plots">
        {rates.map((rate) => (
          <RatePlot gpus={gpus} rate={rate} />
        ))}
      </div>
      <Findings nodes={measurement.nodes} scope="bench" />
      <NotMeasured {...measurement} />
      <JitterPlots gpus={gpus} />
      <GpuTable {...measurement} />
    </section>
  );
}
