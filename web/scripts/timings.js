// Times the explorer in Chromium, for `bench/`. It prints the seconds of each round as JSON.
//
//     node scripts/timings.js CHROMIUM ROUNDS first-screen|whole-graph URL
//     node scripts/timings.js CHROMIUM ROUNDS neighbourhood URL PATH…

import { chromium } from "@playwright/test";

const [executablePath, rounds, measure, url, ...paths] = process.argv.slice(2);

/** Runs in the page. Gives the time of the first frame after one in which `selector` matches. */
function timeOf(selector) {
  return new Promise((resolve) => {
    const look = () =>
      document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
        : setTimeout(look, 4);
    look();
  });
}

const DRAWN = "aside .choices li";
const PAINTED = `main:has(${DRAWN}) .picture[aria-busy=false]`;
const MEASURES = {
  // Every card has its content. The count of findings, which reads every note, may still come.
  "first-screen": async (page) => {
    await page.goto(url, { waitUntil: "commit" });
    return page.evaluate(timeOf, "main:has(.ranking):has(.change):has(.chip):not(:has(.loading))");
  },
  "whole-graph": async (page) => {
    await page.goto(`${url}#/graph`, { waitUntil: "commit" });
    return page.evaluate(timeOf, PAINTED);
  },
  neighbourhood: async (page, round) => {
    await page.goto(`${url}#/note/${paths[round % paths.length]}`);
    await page.waitForSelector(".prose p");
    const clicked = await page.evaluate(() => {
      const now = performance.now();
      document.querySelector(".note-heading .button").click();
      return now;
    });
    return (await page.evaluate(timeOf, PAINTED)) - clicked;
  },
};

const browser = await chromium.launch({ executablePath });
const seconds = [];
for (let round = 0; round < Number(rounds); round++) {
  // A page of its own has an empty cache.
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.waitForTimeout(700);
  seconds.push((await MEASURES[measure](page, round)) / 1000);
  await page.close();
}
await browser.close();
console.log(JSON.stringify(seconds));
