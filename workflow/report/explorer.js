const form = document.querySelector("#explorer form");
const [heatMap, row] = ["heat-map", "row"].map((id) => document.getElementById(id));
const [LEFT, RIGHT, TOP, HEIGHT] = [52, 14, 10, 280];
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
const [speeds, inputs] = [grid.step_length, grid.connectivity];
const remembered = `explorer ${location.pathname}`;

const chosen = () => [form.trajectory.selectedIndex, +form.connectivity.value, +form.step_length.value];
const percent = (thousandths) => (thousandths === null ? "unknown" : `${(thousandths / 10).toFixed(1)}%`);
const widthOf = (svg) => svg.clientWidth - LEFT - RIGHT;
const spaced = (values) => [...values.keys()].filter((i) => i % Math.ceil(values.length / 6) === 0);

function colour(thousandths) {
  const below = Math.min(Math.floor(thousandths / 250), 3);
  return `color-mix(in srgb, ${VIRIDIS[below + 1]} ${(thousandths - 250 * below) / 2.5}%, ${VIRIDIS[below]})`;
}

function axes(svg, title, ticks) {
  const step = widthOf(svg) / speeds.length;
  return [
    ...spaced(speeds).map((i) => `<text x="${LEFT + (i + 0.5) * step}" y="${TOP + HEIGHT + 18}" text-anchor="middle">${speeds[i]}</text>`),
    ...ticks.map(([label, y]) => `<text x="${LEFT - 6}" y="${y + 4}" text-anchor="end">${label}</text>`),
    `<text x="${LEFT + widthOf(svg) / 2}" y="${TOP + HEIGHT + 40}" text-anchor="middle">target's speed</text>`,
    `<text transform="translate(12 ${TOP + HEIGHT / 2}) rotate(-90)" text-anchor="middle">${title}</text>`,
  ].join("");
}

function drawHeatMap(route, r, speed) {
  const [width, height] = [widthOf(heatMap) / speeds.length, HEIGHT / inputs.length];
  const cell = (i, j, columns, style) =>
    `<rect x="${LEFT + j * width}" y="${TOP + HEIGHT - (i + 1) * height}" width="${columns * width}" height="${height}" style="${style}"/>`;
  const cells = grid.rate[route].flatMap((rates, i) => rates.map((rate, j) => cell(i, j, 1, `fill: ${colour(rate)}`)));
  heatMap.innerHTML = `<g shape-rendering="crispEdges">${cells.join("")}</g>`
    + cell(r, 0, speeds.length, "fill: none; stroke: white")
    + cell(r, speed, 1, "fill: none; stroke: red; stroke-width: 2")
    + axes(heatMap, "inputs a neuron, r", spaced(inputs).map((i) => [inputs[i], TOP + HEIGHT - (i + 0.5) * height]));
}

function drawRow(route, r, speed) {
  const x = (j) => LEFT + ((j + 0.5) * widthOf(row)) / speeds.length;
  const y = (thousandths) => TOP + HEIGHT * (1 - thousandths / 1000);
  const points = (name, unknown) => grid[name][route][r].map((rate, j) => `${x(j)},${y(rate ?? unknown)}`);
  const [levels, rates] = [[0, 250, 500, 750, 1000], grid.rate[route][r]];
  row.innerHTML = levels.map((level) => `<path d="M${LEFT} ${y(level)}h${widthOf(row)}" stroke="var(--line)"/>`).join("")
    + `<polygon points="${[...points("rate_low", 0), ...points("rate_high", 1000).reverse()].join(" ")}" fill="var(--link)" opacity="0.25"/>`
    + `<polyline points="${points("rate").join(" ")}" fill="none" stroke="var(--link)" stroke-width="2"/>`
    + `<circle cx="${x(speed)}" cy="${y(rates[speed])}" r="4" fill="red"/>`
    + axes(row, "success (%)", levels.map((level) => [level / 10, y(level)]));
  const mean = rates.reduce((sum, rate) => sum + rate) / rates.length;
  document.getElementById("mean").value = `${grid.trajectory[route]} at r = ${inputs[r]}: ${percent(mean)} over all speeds.`;
}

function readOut(route, r, speed) {
  const [rate, low, high] = ["rate", "rate_low", "rate_high"].map((name) => percent(grid[name][route][r][speed]));
  document.getElementById("cell").value =
    `${grid.trajectory[route]}, r = ${inputs[r]}, speed ${speeds[speed]}: ${rate} succeed (95% interval ${low} to ${high})`;
}

function draw() {
  for (const part of [drawHeatMap, drawRow, readOut]) part(...chosen());
  form.connectivity.ariaValueText = inputs[form.connectivity.value];
  form.step_length.ariaValueText = speeds[form.step_length.value];
}

function choose() {
  draw();
  sessionStorage.setItem(remembered, JSON.stringify(chosen()));
}

function cellUnder({ clientX, clientY }) {
  const box = heatMap.getBoundingClientRect();
  const r = Math.floor(((box.top + TOP + HEIGHT - clientY) / HEIGHT) * inputs.length);
  const speed = Math.floor(((clientX - box.left - LEFT) / widthOf(heatMap)) * speeds.length);
  return r in inputs && speed in speeds ? [r, speed] : chosen().slice(1);
}

heatMap.addEventListener("pointermove", (event) => readOut(chosen()[0], ...cellUnder(event)));
heatMap.addEventListener("pointerleave", () => readOut(...chosen()));
heatMap.addEventListener("click", (event) => {
  [form.connectivity.value, form.step_length.value] = cellUnder(event);
  choose();
});
form.addEventListener("input", choose);
addEventListener("resize", draw);
document.getElementById("scale").style.background = `linear-gradient(to right, ${VIRIDIS})`;
draw();

// A browser would restore the controls after this script has drawn, so the page does it instead.
const earlier = JSON.parse(sessionStorage.getItem(remembered));
if (earlier && earlier[0] in grid.trajectory) {
  [form.trajectory.selectedIndex, form.connectivity.value, form.step_length.value] = earlier;
  draw();
}
