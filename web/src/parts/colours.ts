// The colours of groups. Each can be told from the others, on a light page and on a dark one.

import { useMemo } from "preact/hooks";
import { useTypes } from "../api/reads";

export const PALETTE = [
  "#2f9e8f",
  "#e8863a",
  "#5b8def",
  "#d65f8e",
  "#9a74e0",
  "#7cb342",
  "#d9ad2b",
  "#3bb4d8",
  "#e0594f",
  "#a9805b",
  "#5661b8",
  "#c084c8",
];
export const GREY = "#98a0a8";

export function colourAt(rank: number): string {
  return PALETTE[rank] ?? GREY;
}

/** A type as a label has it. */
export function snake(type: string): string {
  const parted = type.replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2").toLowerCase();
  return parted.replace(/[^\p{L}\p{M}\p{N}]+/gu, "_").replace(/^_|_$/g, "");
}

/** Gives each type one colour in every view, by how common it is now. */
export function useTypeColour(): (type: string) => string {
  const types = useTypes({ timeless: true }).data;
  return useMemo(() => {
    const ranks = new Map(types?.map(([name], rank) => [name, rank]));
    return (type) => {
      const rank = ranks.get(type) ?? ranks.get(snake(type));
      return rank === undefined ? GREY : colourAt(rank % PALETTE.length);
    };
  }, [types]);
}
