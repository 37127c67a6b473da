import { readFileSync } from "node:fs";
import { button, expect, link, region, test } from "./fixtures";

test("every example has an answer in its source", async ({ page, open }) => {
  await open("query");
  const examples = region(page, "Examples").getByRole("link");
  await expect(examples.first()).toBeVisible();
  expect(await examples.count()).toBeGreaterThan(5);
  for (const example of await examples.evaluateAll((all) =>
    all.map((a) => a.getAttribute("href")),
  )) {
    await open("changes");
    await open(example?.slice(2) ?? "");
    await expect(region(page, "Results").locator("tbody tr").first()).toBeVisible();
  }
});

test("the editor completes from the inventory, and marks a mistake in place", async ({
  page,
  open,
}) => {
  await open("query");
  await expect(region(page, "Examples").getByRole("link").first()).toBeVisible();
  const editor = page.getByLabel("Statement");
  const clear = () => editor.press("Control+a").then(() => editor.press("Backspace"));
  for (const [typed, offered] of [
    ["MATCH (t:tas", "task"],
    ["MATCH (t:task)-[:rep", "repairs"],
    ["MATCH (t:task) RETURN t.hou", "hours"],
    ["CALL graph.pa", "graph.pageRank"],
  ]) {
    await clear();
    await editor.pressSequentially(typed ?? "");
    await expect(page.locator(".cm-tooltip-autocomplete li").first()).toContainText(offered ?? "");
  }
  await clear();
  await page.keyboard.insertText("MATCH (t)\nRETURN '🌙', nobody.title");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("nobody");
  await editor.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("nobody");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("nobody");
});

test("results sort, and leave as CSV with no formula", async ({ page, open }) => {
  const statement =
    "UNWIND [[10, '=1+1'], [-9, 'a,\"b\"'], [null, 'é'], [2, '-x']] AS r RETURN r[0] AS n, r[1] AS text";
  await open(`query?${new URLSearchParams({ statement })}`);
  const numbers = page.locator("tbody td:first-child");
  await button(page, "n").click();
  await expect(numbers).toHaveText(["-9", "2", "10", "null"]);
  await button(page, "n").click();
  await page.reload();
  await expect(numbers).toHaveText(["10", "2", "-9", "null"]);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "CSV").click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe(
    '\uFEFFn,text\r\n10,"\'=1+1"\r\n2,"\'-x"\r\n-9,"a,""b"""\r\n,é\r\n',
  );
});

test("results are drawn as a graph", async ({ page, open }) => {
  await open("query");
  await page.getByLabel("Statement").fill("MATCH (:task)-[r:repairs]->() RETURN r");
  await button(page, "Run").click();
  await link(region(page, "Results"), "Graph").click();
  await expect(page.locator(".picture .summary")).toHaveText("4 notes, 2 links");
});
