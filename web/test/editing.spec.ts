import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { button, expect, link, region, test } from "./fixtures";

async function append(page: Page, text: string): Promise<void> {
  await page.getByLabel("The note's text").press("Control+End");
  await page.keyboard.insertText(text);
}

test("an edit shows the schema's findings, reaches the file, and can be restored", async ({
  page,
  own,
}) => {
  const path = "tasks/Align the Mirrors.md";
  const before = own.file(path);
  await page.goto(`${own.url}#/note/${path}?tab=edit`);
  await append(page, "- [hours] many\n");
  await expect(region(page, "Findings")).toContainText("hours");
  await expect(page.locator(".cm-lintRange-warning").first()).toBeVisible();
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("article")).toContainText("many");
  await expect(region(page, "Findings")).toContainText("hours");
  await expect.poll(() => own.file(path)).toBe(`${before}- [hours] many\n`);

  await link(page, "History").click();
  await expect(page.locator(".diff .added")).toHaveText(["+- [hours] many"]);
  await link(page, /created revision 1/).click();
  await button(page, "Restore this version").click();
  await expect(page.getByRole("article")).not.toContainText("many");
  await expect.poll(() => own.file(path)).toBe(before);

  await link(page, "New note").click();
  await page.getByLabel("Path").fill(".hid/x");
  await expect(page.getByText("gets no file")).toBeVisible();
  await page.getByLabel("Path").fill("shown/x");
  await expect(page.getByText("gets no file")).toHaveCount(0);
});

test("a clash loses nobody's text", async ({ page, open, site }) => {
  site.load("clash", { "a.md": "one\n\ntwo\n\nthree" });
  const write = (text: string) => site.run(["write", "a.md", "--source", "clash"], text);
  await open("note/a.md?source=clash&tab=edit");
  await append(page, " is mine");
  write("one is theirs\n\ntwo\n\nthree");
  await button(page, "Save").click();
  await expect(page.getByText("nothing was saved")).toBeVisible();
  await expect(page.getByLabel("The note's text")).toHaveText("one is theirstwothree is mine");

  write("one is theirs\n\ntwo\n\nthree is taken");
  await button(page, "Save").click();
  await expect(page.getByText("both versions are kept")).toBeVisible();
  const questions: string[] = [];
  page.on("dialog", (dialog) =>
    questions.push(dialog.message()) > 1 ? dialog.accept() : dialog.dismiss(),
  );
  await button(page, "Save").click();
  expect(questions).toEqual([expect.stringContaining("conflict markers")]);
  expect(site.run(["get", "a", "--source", "clash"])).not.toContain("<<<<<<<");
  site.run(["delete", "a.md", "--source", "clash"]);
  await button(page, "Save").click();
  await expect(page.getByText("was deleted while you were writing")).toBeVisible();
  await button(page, "Save").click();
  await expect(page.getByRole("article")).toBeVisible();
  expect(site.run(["get", "a", "--source", "clash"])).toContain(
    "one is theirs\n\ntwo\n\n<<<<<<< yours\nthree is mine\n=======\nthree is taken\n>>>>>>> theirs",
  );
});

test("a draft outlives a change of view, a reload and its note", async ({ page, open, site }) => {
  site.load("draft", { "a.md": "Begun" });
  page.on("dialog", (dialog) => dialog.accept());
  await open("note/a.md?source=draft&tab=edit");
  await append(page, " and unsaved");
  await link(page, "Graph").click();
  await page.reload();
  await page.goBack();
  await expect(page.getByLabel("The note's text")).toHaveText("Begun and unsaved");
  await button(page, "Discard").click();
  await link(page, "Edit").click();
  await expect(page.getByLabel("The note's text")).toHaveText("Begun");

  await append(page, " and orphaned");
  site.run(["delete", "a.md", "--source", "draft"]);
  await page.reload();
  await expect(page.getByLabel("The note's text")).toHaveText("Begun and orphaned");
  await button(page, "Save").click();
  await expect(page.getByText("Save again to create it anew")).toBeVisible();
  await button(page, "Save").click();
  await expect(page.getByRole("article")).toHaveText("Begun and orphaned");
});

test("an edit keeps a note's encoding and line ends", async ({ page, open, site }) => {
  const forms: Record<string, (text: string) => Buffer> = {
    "crlf.md": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "mixed.md": (text) => Buffer.from(text.replace("a\nb\n", "a\nb\r\n")),
    "bom.md": (text) => Buffer.from(`\uFEFF${text}`),
    "wide.md": (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    "old.md": (text) => Buffer.from(text, "latin1"),
  };
  const files = (text: string) =>
    Object.fromEntries(Object.entries(forms).map(([path, form]) => [path, form(text)]));
  site.load("bytes", files("a\nb\né\n"));
  for (const path of Object.keys(forms)) {
    await open(`note/${path}?source=bytes&tab=edit`);
    await expect(page).toHaveTitle(`${path.slice(0, -3)} · Notelith`);
    await append(page, "ø\n");
    await button(page, "Save").click();
    await expect(page.getByRole("article")).toContainText("ø");
  }
  const out = join(site.home, "exported");
  site.run(["export", out, "--source", "bytes"]);
  for (const [path, bytes] of Object.entries(files("a\nb\né\nø\n"))) {
    expect(readFileSync(join(out, path)).toString("hex"), path).toBe(bytes.toString("hex"));
  }
});

test("a missing note is created from its link, and never over another", async ({
  page,
  open,
  site,
}) => {
  site.load("new", { "a.md": "See [[Garden]]." });
  await open("note/a.md?source=new");
  await link(page.getByRole("article"), "Garden").click();
  await link(page, "create it").click();
  await append(page, "Beans.");
  await page.getByLabel("Path").fill("a");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("a.md");
  await page.getByLabel("Path").fill("plots/Garden");
  await button(page, "Save").click();
  await expect(page.getByRole("article")).toHaveText("Beans.");
  await expect(link(region(page, "Backlinks"), "a")).toBeVisible();
});

test("a task is ticked in place, and a deleted note comes back", async ({ page, open, site }) => {
  site.load("tasks", { "a.md": "- [ ] Sweep\n- [x] Dust\n" });
  await open("note/a.md?source=tasks");
  await region(page, "Tasks").getByLabel("Sweep").click();
  await expect(region(page, "Tasks")).toContainText("2 of 2 done");
  site.run(["delete", "a.md", "--source", "tasks"]);
  await button(page, "Bring the note back").click();
  await expect(region(page, "Tasks")).toContainText("2 of 2 done");
  expect(site.run(["get", "a", "--source", "tasks"])).toBe("- [x] Sweep\n- [x] Dust\n");
});
