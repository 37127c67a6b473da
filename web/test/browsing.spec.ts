import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, expect, link, region, test } from "./fixtures";

test("the first screen leads to notes, and the back button leads back", async ({ page, open }) => {
  await open("");
  await expect(page.getByText("12 notes")).toBeVisible();
  await expect(region(page, "Most linked").getByRole("listitem").first()).toContainText(
    "Tomás Reyl",
  );
  await expect(region(page, "Recent changes")).toContainText("created");
  await expect(region(page, "Needs mending")).toContainText("[[Cloudy Night Talk]] fits no note");
  await link(region(page, "Types"), "task 2").click();
  await expect(page.getByRole("listitem")).toHaveText([/Align the Mirrors/, /Grease the Shutter/]);
  await link(page, "Grease the Shutter").click();
  await expect(page).toHaveTitle("Grease the Shutter · Notelith");
  await page.reload();
  await expect(region(page, "Observations")).toContainText("status");
  await page.goBack();
  await expect(page.getByLabel("Only this type")).toHaveValue("task");
  await page.goBack();
  await link(region(page, "Tags"), /#autumn/).click();
  await expect(link(page, "Open Night")).toBeVisible();
});

test("search works from the keyboard", async ({ page, open }) => {
  await open("");
  await expect(page.getByText("12 notes")).toBeVisible();
  await page.keyboard.press("/");
  await page.keyboard.type("main teles");
  await expect(page.getByRole("listbox").getByRole("option").first()).toContainText(
    "Main Telescope",
  );
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Main Telescope");
  await expect(region(page, "Backlinks")).toContainText("Open Night");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("freezing\n");
  await expect(page.locator("mark")).toHaveText(["freezing"]);
});

test("links work in every form and encoding", async ({ page, open, site }) => {
  const text = `---
author: "[[Ærø]]"
---
Café [[Ærø|the island]], [a *path*](sub/C%23%20tips.md), [[Ærø#Ferry times]] and [[Nowhere]].
<a href="sub/C%23%20tips.md">In HTML</a>, ![[map.png]], \`[[Ærø]]\` and https://example.org/a #isles

| a | b |
|---|---|
| [[Ærø\\|in a table]] | x |
`;
  site.load("links", {
    "plain.md": text,
    "wide.md": Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    "old.md": Buffer.from(text, "latin1"),
    "Ærø.md": `${"Filler.\n\n".repeat(80)}## Ferry times\nHourly.`,
    "sub/C# tips.md": "Tips.",
  });
  for (const name of ["plain", "wide", "old"]) {
    await open(`note/${name}.md?source=links`);
    const body = page.getByRole("article");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
    await expect(body.locator("p").first()).toHaveText(
      "Café the island, a path, Ærø › Ferry times and Nowhere. In HTML, map.png, [[Ærø]] and https://example.org/a #isles",
    );
    for (const label of ["the island", "in a table"]) {
      await expect(link(body, label)).toHaveAttribute("title", "Ærø.md");
    }
    await expect(link(region(page, "Fields"), "Ærø")).toHaveAttribute("title", "Ærø.md");
    await expect(link(body, "Nowhere")).toHaveClass("missing");
    await expect(link(body, "In HTML")).toHaveAttribute("title", "sub/C# tips.md");
    await link(body, "a path").click();
    await expect(page.getByRole("article")).toHaveText("Tips.");
  }
  await page.goBack();
  await link(page, "Ærø › Ferry times").click();
  await expect(page.getByText("Hourly.")).toBeInViewport();
});

test("a Logseq page is an outline, and prose keeps all its text", async ({ page, open, site }) => {
  site.load("outline", {
    "logseq/config.edn": "{:file/name-format :triple-lowbar}",
    "pages/term___page.md": `alias:: Leaf

### Uses
\t- A List<String> in [[Leaf]]
\t  id:: 60a77d63-f73f-4cd4-9e65-8c4e30cbc752
\t  size:: 3
\t\t- > [!tip] The title
\t\t  > The body
`,
  });
  await open("note/pages/term___page.md?source=outline");
  const body = page.getByRole("article");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("term/page");
  await expect(body).toHaveText("Uses A List<String> in Leaf size:: 3 tip The title The body");
  await expect(body.locator("li li .callout-title")).toHaveText("tip The title");
  await expect(region(page, "Fields").getByRole("listitem")).toHaveText([/^alias/]);
  await expect(region(page, "Links")).toHaveCount(0);
});

// The sanitiser must be enough by itself.
const unconfined = test.extend({ bypassCSP: true });

unconfined("nothing in a note runs, loads or poses as the page", async ({ page, open, site }) => {
  const title = "<img src=x onerror=alert(1)>";
  site.load("hostile", {
    "a.md": `---
title: "${title}"
url: "javascript:alert(1)"
tags: ["<b>x</b>"]
---
<script>alert(1)</script><style>body { display: none }</style>
<div class="banner" id="app" style="position:fixed;inset:0" role="alert" data-x="1">Sign in again</div>
<form action="https://evil.invalid"><input type="password"><button>Go</button></form>
<iframe src="https://evil.invalid"></iframe><link rel="stylesheet" href="https://evil.invalid/a.css">
<meta http-equiv="refresh" content="0;url=https://evil.invalid"><base href="https://evil.invalid/">
<svg><image href="https://evil.invalid/a.png"/></svg><video poster="https://evil.invalid/a.png"></video>
<img src="https://evil.invalid/b.png" srcset="https://evil.invalid/c.png" onerror="alert(1)">
<table background="https://evil.invalid/d.png"><tr><td>cell</td></tr></table>

![pixel](https://evil.invalid/e.png) [![badge](https://evil.invalid/f.png)](https://example.org)
[run](javascript:alert(1)) <a href="javascript:alert(1)">run</a> <a href="//evil.invalid">away</a>
[call](/notelith.v1.StoreService/CheckStore) [view](#/new?path=x) [[b|<img src=x onerror=alert(1)>]]
\uE0000\uE001 The end.
`,
    "b.md": "[[a]]",
  });
  page.on("dialog", () => expect("a dialog").toBe("none"));
  const response = await open("note/a.md?source=hostile");
  const body = page.getByRole("article");
  await expect(body).toContainText("The end.");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
  await expect(
    body.locator("img, svg, video, iframe, form, input, button, style, script"),
  ).toHaveCount(0);
  await expect(body.locator("[style], [id], [role], [data-x], [background], .banner")).toHaveCount(
    0,
  );
  await expect(link(body, /pixel/)).toHaveAttribute("rel", "noopener noreferrer");
  const targets = await page
    .locator(".sheet a[href]")
    .evaluateAll((all) => all.map((a) => a.getAttribute("href")));
  expect(targets.filter((href) => !/^(https:\/\/|#\/note\/)/.test(href ?? ""))).toEqual([]);
  expect(response?.headers()["content-security-policy"]).toContain("default-src 'none'");
  for (const view of ["", "notes", "graph", "changes", "note/b.md"]) {
    await open(`${view}?source=hostile`);
    await expect(page.getByRole("main").getByText(title).first()).toBeVisible();
  }
});

test("an empty source, a missing note and a missing source each say so", async ({
  page,
  open,
  site,
}) => {
  site.run(["source", "create", "blank"]);
  await open("?source=blank");
  await expect(page.getByText("This source has no notes yet.")).toBeVisible();
  await open("note/Nothing?source=blank");
  await expect(page.getByText("No note has this name")).toBeVisible();
  // The count of notes is refused last, after every card's read.
  let release = () => {};
  const released = new Promise<void>((done) => {
    release = done;
  });
  await page.route("**/RunQuery", async (route) => {
    if (route.request().postData()?.includes("MATCH (n) RETURN count(n)")) await released;
    await route.continue();
  });
  await open("?source=absent");
  await expect(page.locator(".failure").nth(1)).toBeAttached();
  await expect(page.getByRole("alert")).toHaveCount(0);
  release();
  await expect(page.getByRole("alert")).toContainText("absent");
});

test("the theme follows the system until it is chosen", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open("");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(19, 22, 24)");
  await button(page, "Light theme").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
});

test("no view is wider than a phone", async ({ page, open }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const view of [
    "",
    "notes",
    "note/Open Night",
    "graph/Dome",
    "query",
    "schema",
    "changes?revision=1",
  ]) {
    await open(view);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.locator(".loading")).toHaveCount(0);
    const widths = await page
      .locator("html, main")
      .evaluateAll((all) => all.map((each) => each.scrollWidth));
    expect(Math.max(...widths), view).toBeLessThanOrEqual(360);
  }
});

test("a file's change arrives live, also after the server was away", async ({ page, own }) => {
  await page.goto(`${own.url}#/note/Dome`);
  await expect(region(page, "Backlinks")).toContainText("Main Telescope");
  writeFileSync(join(own.folder, "Ladder.md"), "- stands_in [[Dome]]\n");
  await expect(region(page, "Backlinks")).toContainText("Ladder");
  await own.stop();
  await expect(page.getByRole("alert")).toContainText("Disconnected");
  await expect(region(page, "Backlinks")).toContainText("Ladder");
  writeFileSync(join(own.folder, "Broom.md"), "- stands_in [[Dome]]\n");
  await own.start();
  await expect(region(page, "Backlinks")).toContainText("Broom");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("it asks for a token, and hides what the token cannot do", async ({ page, own }) => {
  own.load("private", { "Secret.md": "" });
  const secret = own
    .run(["token", "create", "reader", "--role", "read", "--sources", "main"])
    .trim();
  await page.goto(`${own.url}#/note/Dome`);
  await page.getByLabel("Token").fill("nlt_wrong");
  await button(page, "Open").click();
  await expect(page.getByRole("alert")).toContainText("not one of this store's");
  await page.getByLabel("Token").fill(secret);
  await button(page, "Open").click();
  await expect(page.getByRole("navigation", { name: "This note" }).getByRole("link")).toHaveText([
    "Read",
    "History",
  ]);
  await expect(link(page, "New note").or(page.getByLabel("Source"))).toHaveCount(0);
  own.run(["token", "revoke", "reader"]);
  await expect(page.getByRole("alert")).toContainText("revoked");
  await expect(page.getByText("Dome")).toHaveCount(0);
});
