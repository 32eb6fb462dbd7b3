// The charts, drawn by Chart.js.
Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#5a6473" });
Chart.defaults.font.family = "system-ui, sans-serif";

// Returns a function that takes the numbers of the topics to bring forward, and that of the open one.
function drawMap(canvas) {
  const ordered = [...topics].sort((a, b) => b.share - a.share);
  const radius = (topic, chart) => Math.max(0.18 * Math.min(chart.width, chart.height) * Math.sqrt(topic.share), 2.5);
  const fillOf = (topic) => (isMultilingual && topic.aligned ? "#37465c" : colourOf(topic.main));
  let [lit, open] = [new Set(), null];
  const numbers = {
    id: "numbers",
    afterDatasetsDraw(chart) {
      Object.assign(chart.ctx, { fillStyle: "#fff", font: "11px system-ui", textAlign: "center", textBaseline: "middle" });
      chart.getDatasetMeta(0).data.forEach((point, place) => {
        if (point.options.radius >= 7) chart.ctx.fillText(ordered[place].number, point.x, point.y);
      });
    },
  };
  const styled = (style) => ({ dataIndex, chart }) => style(ordered[dataIndex ?? 0], chart);
  const axis = { display: false, min: -0.12, max: 1.12 };
  const chart = new Chart(canvas, {
    type: "scatter",
    data: {
      datasets: [{
        data: ordered.map((topic) => ({ x: data.map[topic.number][0], y: data.map[topic.number][1] })),
        pointRadius: styled(radius),
        pointHoverRadius: styled(radius),
        pointBackgroundColor: styled((topic) => fillOf(topic) + (lit.has(topic.number) ? "c8" : "22")),
        pointBorderColor: styled((topic) => (topic.number === open ? "#f2b705" : "#ffffff")),
        pointBorderWidth: styled((topic) => (topic.number === open ? 4 : 1)),
      }],
    },
    options: {
      scales: { x: axis, y: axis },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: { label: ({ dataIndex }) => `${ordered[dataIndex].number}: ${ordered[dataIndex].name}` },
        },
      },
      onClick: (_, [point]) => point && goToTopic(ordered[point.index].number),
    },
    plugins: [numbers],
  });
  return (shown, opened) => {
    [lit, open] = [new Set(shown), opened];
    chart.update();
  };
}

// `series` has the posts of each language in each column of the volume.
function drawVolume(canvas, series, bursts = []) {
  const columns = volume.gaps.flatMap((gap, column) => [...Array(gap).fill(null), column]);
  const inBurst = (column) => column !== null && bursts.some(
    ({ since, until }) => volume.starts[column] < until && since < (volume.starts[column + 1] ?? Infinity));
  const shading = {
    id: "shading",
    beforeDatasetsDraw({ ctx, chartArea }) {
      const width = chartArea.width / columns.length;
      ctx.fillStyle = "#fff0b8";
      columns.forEach((column, place) => {
        if (inBurst(column)) ctx.fillRect(chartArea.left + place * width, chartArea.top, width + 0.5, chartArea.height);
      });
    },
  };
  const period = volume.step > 1 ? `${volume.step} ${volume.unit}s` : volume.unit;
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: "bar",
    data: {
      labels: columns.map((column) => (column === null ? "" : moment(volume.starts[column]))),
      datasets: volume.languages.map((lang, place) => ({
        label: nameOf(lang),
        data: columns.map((column) => series[place][column] ?? null),
        backgroundColor: colourOf(lang),
        categoryPercentage: 1,
        barPercentage: 0.88,
      })),
    },
    options: {
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: volume.languages.length > 1, labels: { boxWidth: 12 } } },
      scales: {
        x: { stacked: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: { stacked: true, ticks: { precision: 0 }, title: { display: true, text: `posts per ${period}` } },
      },
    },
    plugins: [shading],
  });
}

function drawTrace(canvas) {
  const axis = (text) => ({ type: "linear", title: { display: true, text } });
  new Chart(canvas, {
    type: "line",
    data: { datasets: [{ data: health.trace.map(([x, y]) => ({ x, y })), borderColor: PALETTE[0], pointRadius: 2 }] },
    options: { plugins: { legend: { display: false } }, scales: { x: axis("sweep"), y: axis("log likelihood") } },
  });
}
