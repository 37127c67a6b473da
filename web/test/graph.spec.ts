import type { Page } from "@playwright/test";
import { button, expect, link, region, test } from "./fixtures";

const summary = (page: Page) => page.locator(".picture .summary");
const listed = (page: Page) => region(page, "In this picture");

/** Records where each label was last painted. Call it before the page opens. */
async function watchLabels(page: Page): Promise<() => Promise<Record<string, [number, number]>>> {
  await page.addInitScript(() => {
    const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
    const record = window as unknown as { labels: Record<string, number[]> };
    CanvasRenderingContext2D.prototype.clearRect = function (...box) {
      record.labels = {};
      clearRect.apply(this, box);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      record.labels[text] = [Math.round(x), Math.round(y)];
      fillText.call(this, text, x, y);
    };
  });
  return () => page.evaluate("window.labels ?? {}");
}

test("a neighbourhood has its verbs, and expands and collapses", async ({ page, open }) => {
  const labels = await watchLabels(page);
  await open("note/Open Night");
  await link(page, "Neighbourhood").click();
  await expect(summary(page)).toHaveText("4 notes, 3 links");
  const first = await labels();
  expect(Object.keys(first)).toEqual(
    expect.arrayContaining(["Open Night", "Marit Okafor", "led_by", "needs"]),
  );

  const [x = 0, y = 0] = first["Main Telescope"] ?? [];
  await page.locator("canvas").dblclick({ position: { x, y: y - 20 } });
  await expect(button(listed(page), "Dome")).toBeVisible();
  await page.reload();
  await button(listed(page), "Main Telescope").click();
  await button(page, "Collapse").click();
  await expect(summary(page)).toHaveText("4 notes, 3 links");
  await page.goBack();
  await expect(button(listed(page), "Dome")).toBeVisible();
});

test("a layout is the same each time, and stays put when a note arrives", async ({
  page,
  open,
  site,
}) => {
  site.load("still", {
    "hub.md": "[[a]] [[b]] [[c]] [[d]] [[e]]",
    ...Object.fromEntries([..."abcde"].map((n) => [`${n}.md`, ""])),
  });
  const labels = await watchLabels(page);
  await open("graph?source=still");
  await expect(summary(page)).toHaveText("6 notes, 5 links");
  const first = await labels();
  await page.reload();
  await expect.poll(labels).toEqual(first);
  await button(page, "Zoom out").click();
  await expect.poll(labels).not.toEqual(first);
  const { a, hub } = await labels();
  site.run(["write", "f.md", "--source", "still"], "[[hub]]");
  await expect(summary(page)).toHaveText("7 notes, 6 links");
  expect(await labels()).toMatchObject({ a, hub });
});

test("a hub gives its counts before it opens", async ({ page, open, site }) => {
  const spokes = Array.from({ length: 400 }, (_, n) => [
    `${n}.md`,
    `- ${n % 4 ? "cites" : "likes"} [[hub]]`,
  ]);
  site.load("hub", { "hub.md": "", ...Object.fromEntries(spokes) });
  await open("graph/1.md?source=hub");
  await button(listed(page), "hub").click();
  await page.locator("canvas").press(" ");
  await expect(region(page, "Selected note")).toContainText("This hub has 400 links");
  await expect(summary(page)).toHaveText("2 notes, 1 link");
  await button(page, "Show 30 of likes in").click();
  await expect(summary(page)).toHaveText("32 notes, 31 links");
  await link(page, "Whole graph").click();
  await expect(summary(page)).toHaveText("401 notes, 400 links");

  await open("graph/hub.md?source=hub");
  await expect(summary(page)).toHaveText("31 notes, 30 links");
  await button(page, /^Show \d+ of cites in$/).click();
  await expect(summary(page)).toHaveText("61 notes, 60 links");
});

test("a path joins two notes, and the keyboard walks it", async ({ page, open }) => {
  await open("graph/Meteor Survey");
  await page.getByLabel("Path to…").fill("dome");
  await page.getByRole("listbox").getByRole("option", { name: /^Dome/ }).click();
  await expect(summary(page)).toHaveText("4 notes, 3 links");
  await expect(button(listed(page), "Dome")).toBeVisible();
  await page.locator("canvas").press("ArrowRight");
  await expect(button(listed(page), "Meteor Survey")).toHaveAttribute("aria-pressed", "true");
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle("Meteor Survey · Notelith");
});

test("the whole graph is coloured and filtered by each grouping", async ({ page, open }) => {
  await open("graph");
  await expect(summary(page)).toHaveText("12 notes, 15 links");
  const legend = region(page, "Colour by");
  await legend.getByLabel("task").uncheck();
  await expect(summary(page)).toContainText("10 notes");
  for (const [grouping, group] of Object.entries({
    folder: "equipment",
    tag: "(no tag)",
    community: "Tomás Reyl",
  })) {
    await legend.getByRole("combobox").selectOption(grouping);
    await expect(summary(page)).toContainText("12 notes");
    await legend.getByLabel(group).uncheck();
    await expect(summary(page)).not.toContainText("12 notes");
  }
  await button(page, "Show all").click();
  await page.getByLabel("Only this folder").selectOption("equipment");
  await expect(summary(page)).toHaveText("3 notes, 1 link");
});

test("the slider shows the graph and a note as they were", async ({ page, open, site }) => {
  site.load("past", { "a.md": "First [[b]]", "b.md": "", "c.md": "" });
  site.run(["write", "a.md", "--source", "past"], "Second [[b]] [[c]]");
  await open("graph/a.md?source=past");
  await expect(summary(page)).toHaveText("3 notes, 2 links");
  await button(page, "Time").click();
  await page.getByRole("slider", { name: "Revision" }).press("ArrowLeft");
  await expect(summary(page)).toHaveText("2 notes, 1 link");
  await link(region(page, "Selected note"), "a").click();
  await expect(page.getByRole("article")).toHaveText("First b");
  await expect(link(page, "Edit")).toHaveCount(0);
  await link(page, "Back to now").click();
  await expect(page.getByRole("article")).toHaveText("Second b c");
});

test("facts lie on a timeline, hold at a chosen time, and lead to their words", async ({
  page,
  open,
  site,
}) => {
  site.run(["schema", "use", "agent-memory", "--source", "diary"]);
  site.run(["ingest", "examples/events.jsonl", "--source", "diary"]);
  await open("note/Marit?source=diary");
  const holding = region(page, "Timeline").locator(".holds bdi");
  await expect(holding).toHaveText(["Tromsø"]);
  await button(page, "Time").click();
  const day = page.getByLabel("The day on which facts hold");
  await day.fill("2025-01-01");
  await page.reload();
  await day.pressSequentially("06012021");
  await expect(day).toBeFocused();
  await expect(day).toHaveValue("2021-06-01");
  await expect(holding).toHaveText(["Bergen"]);
  await link(page, /location: Bergen, 2020-02-01 to 2024-05-01/).click();
  const why = region(page, "Why it is believed");
  await expect(why.locator("mark")).toContainText("I live in Bergen");
  await expect(why).toContainText(/true on 2021-06-01.*later replaced by Tromsø/);
  await link(why, "chat-1").click();
  await expect(page.getByRole("article")).toContainText("where it is always cloudy");
});

test("the schema is a picture, with what does not fit it", async ({ page, open, site }) => {
  const labels = await watchLabels(page);
  await open("schema");
  await expect
    .poll(async () => Object.keys(await labels()))
    .toEqual(expect.arrayContaining(["task · 2", "repairs"]));
  await button(region(page, "Types"), "task · 2").click();
  await expect(region(page, "Selected type")).toContainText("status");
  await link(page, "Unresolved links").click();
  await expect(region(page, "Unresolved links")).toContainText("Cloudy Night Talk");
  const schema = "---\ntype: schema\nentity: task\nschema:\n  owner: string\n---\n";
  site.load("unfit", { "schema.md": schema, "t.md": "---\ntype: task\n---\n" });
  await open("schema?tab=findings&source=unfit");
  await expect(region(page, "Findings")).toContainText("owner");
});
