// What the profile has used: totals, a chart by day and model, and a table by model.

import { call, whenOpen } from "../state/gateway.js";
import { change } from "../state/redraw.js";
import { complain } from "../state/toast.js";
import { count, dollars } from "./format.js";
import { html, nothing } from "./lit.js";
import { radios } from "./radios.js";
import { topBar } from "./top-bar.js";
import { chart, seriesClass } from "./usage-chart.js";

const RANGES = [7, 30, 90];
const SUMMED = ["replies", "input", "output", "cached", "known_cost", "unpriced"];
const MEASURES = {
  Tokens: { of: (row) => row.input + row.output, format: count },
  Cost: { of: (row) => row.known_cost, format: dollars },
};

const usage = { days: 30, measure: "Tokens", rows: null };

export async function loadUsage(days = usage.days) {
  change(usage, { days });
  await whenOpen();
  await call("usage.list", { days, by: ["day", "model"] }).then(
    ({ rows }) => days === usage.days && change(usage, { rows }),
    complain,
  );
}

export function usagePage() {
  return html`${topBar(html`<h1 class="plain">Usage</h1>`)}
    <div class="usage">
      <div class="switches">
        ${segments("Measure", Object.keys(MEASURES), usage.measure, (measure) => change(usage, { measure }))}
        ${segments("Period", RANGES, usage.days, loadUsage, " days")}
      </div>
      ${usage.rows ? report(usage.rows) : nothing}
    </div>`;
}

function segments(name, values, current, choose, unit = "") {
  return html`<div class="segments" role="radiogroup" aria-label=${name}>
    ${radios(name, values, current, choose, (value) => value + unit)}
  </div>`;
}

function report(rows) {
  if (!rows.length)
    return html`<p class="card empty">No model has replied in these ${usage.days} days.</p>`;
  const measure = MEASURES[usage.measure];
  const models = [...Map.groupBy(rows, (row) => row.model)]
    .map(([model, own]) => ({ model, ...totalOf(own) }))
    .sort((a, b) => MEASURES.Tokens.of(b) - MEASURES.Tokens.of(a));
  const total = totalOf(rows);
  const figures = {
    Cost: costText(total),
    Tokens: count(total.input + total.output),
    Replies: total.replies.toLocaleString("en"),
    "Input from cache": `${Math.round((100 * total.cached) / (total.input || 1))}%`,
  };
  return html`<dl class="figures">
      ${Object.entries(figures).map(
        ([name, value]) =>
          html`<div class="card">
            <dt>${name}</dt>
            <dd>${value}</dd>
          </div>`,
      )}
    </dl>
    <section class="card">
      <h2>${usage.measure} by day</h2>
      ${chart(
        rows,
        models.map((each) => each.model),
        usage.days,
        measure,
      )}
    </section>
    <section class="card">${table(models)}</section>`;
}

function totalOf(rows) {
  const sum = (field) => rows.reduce((total, row) => total + row[field], 0);
  return Object.fromEntries(SUMMED.map((field) => [field, sum(field)]));
}

function costText({ known_cost: cost, unpriced }) {
  if (!unpriced) return dollars(cost);
  return cost ? `≥ ${dollars(cost)}` : "Unknown";
}

function table(models) {
  return html`<table aria-label="Usage by model">
    <thead>
      <tr>
        <th>Model</th>
        <th class="wide">Replies</th>
        <th>Input</th>
        <th class="wide">Cached</th>
        <th>Output</th>
        <th>Cost</th>
      </tr>
    </thead>
    <tbody>
      ${models.map(
        (each, index) =>
          html`<tr>
            <th scope="row"><span class="swatch ${seriesClass(index)}"></span>${each.model}</th>
            <td class="wide">${each.replies.toLocaleString("en")}</td>
            <td>${count(each.input)}</td>
            <td class="wide">${count(each.cached)}</td>
            <td>${count(each.output)}</td>
            <td>${costText(each)}</td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}
