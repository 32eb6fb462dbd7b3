// The data, and small helpers. Text from the run enters the page only as text nodes and attribute values.
const data = JSON.parse(document.getElementById("data").textContent);
const { topics, words, volume, health } = data;
const languages = words.languages;
const isMultilingual = languages.length > 1;

// Dark enough for text on white, and apart for most colour-blind readers.
const PALETTE = ["#0b66b3", "#c2500a", "#0a7d5a", "#a23b86", "#85690a", "#5a4fcf", "#b3202f", "#00798c"];
const coloured = [...new Set([...Object.keys(health.languages), ...languages])];
const colourOf = (lang) => (coloured.includes(lang) ? PALETTE[coloured.indexOf(lang) % PALETTE.length] : "#5a6473");

const WARNINGS = {
  thin: "Too few words to go by",
  duplicate: "Nearly the same as another topic",
  incoherent: "Its words seldom meet in a post",
  generic: "Its words are common in many topics",
};
const REAL_PART = 0.15; // of a topic's words: a warning in a language with less does not mark the whole topic

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const count = (value) => Math.round(value).toLocaleString("en");
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();

const languageNames = new Intl.DisplayNames("en", { type: "language" });
const nameOf = (lang) => (lang === "mul" ? "All languages" : languageNames.of(lang));

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const tag = (text, kind = "", title = "") => element("span", { class: `tag ${kind}`, title }, text);
const isolated = (text, attributes = {}) => element("bdi", attributes, text);
const listed = (items) => items.map((item, place) => [place ? ", " : "", item]);
const inColour = (lang) => ({ style: `--colour: ${colourOf(lang)}` });
const topicLink = (topic) => element("a", { href: `#topic=${topic.number}` }, isolated(topic.name));

function moment(milliseconds) {
  const [date, time] = new Date(milliseconds).toISOString().split("T");
  return { hour: `${date} ${time.slice(0, 5)}`, month: date.slice(0, -3), year: date.slice(0, -6) }[volume.unit] ?? date;
}

function during({ since, until }) {
  const [first, last] = [moment(since), moment(volume.unit === "hour" ? until : until - 1)];
  return first === last ? first : `${first} to ${last}`;
}

// Each column has a `title`, a `cell` and perhaps a `key` to sort by. Returns a function that shows some rows.
function sortableTable(table, columns, first, makeRow = (_, cells) => element("tr", {}, cells)) {
  let [sorted, descending, shown] = [first, true, []];
  const body = element("tbody");
  const heads = columns.map((column) => {
    const button = column.key && element("button", { type: "button" }, column.title);
    button?.addEventListener("click", () => {
      [sorted, descending] = [column, column === sorted ? !descending : !column.ascending];
      show(shown);
    });
    return element("th", { scope: "col", class: column.class ?? "", title: column.about ?? "" }, button ?? column.title);
  });
  function compare(one, other) {
    const [a, b] = [sorted.key(one), sorted.key(other)];
    return (descending ? -1 : 1) * (typeof a === "string" ? a.localeCompare(b) : a - b);
  }
  function show(rows) {
    shown = rows;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    if (sorted) heads[columns.indexOf(sorted)].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const cells = (row) => columns.map((column) => element("td", { class: column.class ?? "" }, column.cell(row)));
    fill(body, (sorted ? [...rows].sort(compare) : rows).map((row) => makeRow(row, cells(row))));
  }
  fill(table, element("thead", {}, element("tr", {}, heads)), body);
  return show;
}

function diagnosticsOf(topic, lang) {
  const [tokens, coherence, exclusivity, nearest, similarity, warning] = topic.diagnostics[lang] ?? [];
  return { tokens, coherence, exclusivity, nearest, similarity, warning };
}

// A run of mtm 0.2 does not say where a topic is discussed.
const isShown = (topic, lang) => !topic.languages || topic.languages.includes(lang) || topic.unconfirmed.includes(lang);

for (const topic of topics) {
  const byShare = [...languages].sort((a, b) => isShown(topic, b) - isShown(topic, a) || topic.shares[b] - topic.shares[a]);
  topic.shown = byShare.filter((lang) => isShown(topic, lang));
  const real = topic.shown.filter((lang, place) => !place || topic.shares[lang] >= REAL_PART);
  const warnings = real.map((lang) => diagnosticsOf(topic, lang).warning);
  topic.main = byShare[0];
  topic.warnings = warnings.every(Boolean) ? [...new Set(warnings)] : [];
  topic.coherence = sum(topic.shown.map((lang) => topic.shares[lang] * (diagnosticsOf(topic, lang).coherence ?? 0)))
    / (sum(topic.shown.map((lang) => topic.shares[lang])) || 1);
  topic.rise = volume?.rise[topic.number];
  topic.bursts = (volume?.bursts ?? []).filter((burst) => burst.topic === topic.number);
}

function topicTags(topic) {
  return [
    isMultilingual && topic.aligned && tag("shared", "good", "Posts in at least two languages are about its subject"),
    topic.status === "new" && tag("new", "news", "Not in the previous run"),
    topic.bursts.length > 0 && tag("burst", "news", "At some time it took far more of the posts than usual"),
    topic.warnings.map((warning) => tag(warning, "alarm", WARNINGS[warning])),
  ];
}
