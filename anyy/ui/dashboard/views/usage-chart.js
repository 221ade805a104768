// Stacked bars: one for each day, with a part for each model.

import { DAY_MS } from "./format.js";
import { html, svg } from "./lit.js";

const COLOURS = 6;
const GRID_LINES = 4;
const DAY_LABELS = 5;
const BAR_SHARE = 0.7;

export function seriesClass(index) {
  return `series-${Math.min(index, COLOURS - 1)}`;
}

export function chart(rows, models, dayCount, measure) {
  const byDay = Map.groupBy(rows, (row) => row.day);
  const days = daysUpTo([...byDay.keys()], dayCount);
  const tallest = Math.max(
    ...[...byDay.values()].map((own) => own.reduce((sum, row) => sum + measure.of(row), 0)),
  );
  const step = roundUp((tallest || 1) / GRID_LINES);
  const height = (value) => (100 * value) / (step * GRID_LINES);
  const width = 100 / days.length;

  function bar(day, index) {
    const parts = (byDay.get(day) ?? []).toSorted(
      (a, b) => models.indexOf(a.model) - models.indexOf(b.model),
    );
    let top = 100;
    return parts.map((row) => {
      const label = `${dayName(day)}, ${row.model}: ${measure.format(measure.of(row))}`;
      top -= height(measure.of(row));
      return svg`<rect class=${seriesClass(models.indexOf(row.model))} role="img" aria-label=${label} rx="2"
        x="${(index + (1 - BAR_SHARE) / 2) * width}%" width="${width * BAR_SHARE}%"
        y="${top}%" height="${height(measure.of(row))}%"><title>${label}</title></rect>`;
    });
  }

  function gridLine(_, index) {
    const y = `${100 - height(step * index)}%`;
    return svg`<line x1="0" x2="100%" y1=${y} y2=${y} />
      <text x="-10" y=${y} dy="4" text-anchor="end">${measure.format(step * index)}</text>`;
  }

  function dayLabel(day, index) {
    if ((days.length - 1 - index) % Math.ceil(days.length / DAY_LABELS)) return "";
    return svg`<text x="${(index + 0.5) * width}%" y="100%" dy="20" text-anchor="middle">
      ${dayName(day)}</text>`;
  }

  return html`<div class="chart">
    <svg role="group" aria-label="Usage by day and model">
      <g aria-hidden="true">
        ${Array.from({ length: GRID_LINES + 1 }, gridLine)}${days.map(dayLabel)}
      </g>
      ${days.map(bar)}
    </svg>
  </div>`;
}

/** ISO dates that end today, stretched to hold `used`: the gateway's time zone may differ. */
function daysUpTo(used, count) {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const recent = Array.from({ length: count }, (_, ago) =>
    new Date(today - ago * DAY_MS).toISOString().slice(0, 10),
  );
  return [...new Set([...recent, ...used])].sort();
}

function dayName(day) {
  return new Date(day).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });
}

function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * [1, 1.5, 2, 3, 5, 7.5, 10].find((factor) => factor * magnitude >= value);
}
