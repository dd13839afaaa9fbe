import type { Browser, Page } from "playwright-core";
import { changesSince } from "../../audit/report/changes";
import { htmlPage } from "../../audit/report/page/page";
import { browsers, startBrowser } from "../browser";
import { describeWith } from "../programs";
import { auditOf, benchOf, fleetOf, hostileContent, hostileTexts, offBus } from "../unit/report/made-up";

describeWith(browsers, "the page in Chromium", () => {
  let browser: Browser;
  let page: Page;
  /** Errors, breaches of the page's policy, and requests. */
  const complaints: string[] = [];
  const shown = (selector: string) => page.locator(`${selector}:visible`).allTextContents();
  const rows = () => shown(".matrix .names");
  const codes = () => shown("#findings h3 > code");
  const choose = (name: string, value: string) => page.selectOption(`[name=${name}]`, value);
  const reset = () => page.press("[type=reset]", "Enter");
  const sideways = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");

  async function open(html: string, options: Parameters<Browser["newPage"]>[0] = {}) {
    page = await browser.newPage({ offline: true, ...options });
    page.on("console", (it) => complaints.push(it.text()));
    page.on("pageerror", (it) => complaints.push(it.message));
    page.on("request", (it) => complaints.push(it.url()));
    await page.setContent(html);
  }

  beforeAll(async () => void (browser = await startBrowser()));
  afterAll(() => browser?.close());
  afterEach(async () => {
    await page.close();
    expect(complaints.splice(0)).toEqual([]);
  });

  test("filters 250 nodes of 8 GPUs", async () => {
    const html = htmlPage({ audit: fleetOf(250), measurement: benchOf(250, 8) });
    expect(html.length).toBeLessThan(700_000);
    await open(html);
    const odd = ["gpu003", "gpu200", "gpu002"];
    expect(await rows()).toEqual([...odd, "gpu[001,004-199,201-250]"]);
    expect(await shown("svg g.flagged .end")).toEqual(Array(4).fill("▲ gpu002 1b:00"));

    await page.fill("[name=text]", "GPU042");
    expect([await rows(), await codes(), await shown("#shown")]).toEqual([
      ["gpu042"],
      [],
      ["1 of 250 nodes"],
    ]);
    await page.fill("[name=text]", "550.90");
    expect([await rows(), await codes()]).toEqual([["gpu002"], ["driver-version"]]);
    await reset();

    await choose("severity", "error");
    expect([await rows(), await codes()]).toEqual([odd.slice(0, 2), ["gpu-off-bus", "node-unreachable"]]);
    await choose("component", "gpus");
    expect([await rows(), await codes()]).toEqual([["gpu003"], ["gpu-off-bus"]]);
    await choose("severity", "unknown");
    expect([await rows(), await codes(), await shown("#unknown code")]).toEqual([["gpu003"], [], ["xid"]]);
    await page.press(".matrix a:has-text('gpu-off-bus')", "Enter");
    expect(await codes()).toHaveLength(3);

    await choose("code", "driver-version");
    expect([await rows(), await codes()]).toEqual([["gpu002"], ["driver-version"]]);
    await reset();
    await page.press("[name=grouped]", "Space");
    expect(new Set(await rows()).size).toBe(250);
    await page.press("[name=troubled]", "Space");
    expect(await rows()).toEqual(odd);
  });

  test("reads without JavaScript", async () => {
    await open(htmlPage({ audit: fleetOf(3) }), { javaScriptEnabled: false });
    expect(await rows()).toEqual(["gpu003", "gpu002", "gpu001"]);
    expect(await shown("#filters")).toEqual([]);
    expect(await shown("article.error pre")).toEqual(offBus.evidence);
    expect(await shown("article.error .fix")).toEqual([`Fix ${offBus.fix}`]);
    expect(await page.getByRole("cell", { name: "550.90.07 warning driver-version" }).count()).toBe(1);
  });

  test("keeps hostile text as text, within a narrow screen", async () => {
    const all = Object.values(hostileTexts).map(hostileContent);
    const audit = auditOf(...all.map((it) => it.audit.nodes[0]!));
    const measurement = { ...benchOf(0, 0), nodes: all.flatMap((it) => it.measurement.nodes) };
    const changes = changesSince(all[0]!.earlier, audit);
    await open(htmlPage({ audit, measurement, changes }), { viewport: { width: 360, height: 700 } });
    expect(await page.locator("img, [onmouseover], [onerror]").count()).toBe(0);
    expect(await page.evaluate("window.broken")).toBeUndefined();
    const { "script tags": tags, quotes, "a prototype key": proto } = hostileTexts;
    expect(await shown("#findings dd")).toEqual(expect.arrayContaining([tags, quotes, proto]));
    expect(await sideways()).toBe(0);
    await page.fill("[name=text]", "<script>");
    expect(await rows()).toEqual([tags]);
  });
});
