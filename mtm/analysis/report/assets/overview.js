// The table and the map of all topics, and the sections on time and on the previous run.
const RISING = 1.5;

function languageSplit(topic) {
  const title = topic.shown.map((lang) => `${nameOf(lang)} ${percent(topic.shares[lang])}`).join(", ");
  const part = (lang) => element("i", { style: `width: ${percent(topic.shares[lang], 1)}; background: ${colourOf(lang)}` });
  return element("span", { class: "split", role: "img", "aria-label": title, title }, languages.map(part));
}

// Under its name, a topic shows the words that the search found, or else some in its other languages.
function glimpse(topic, terms) {
  const own = languages.map((_, place) => words.lists[topic.number][place][0].map((word) => words.spellings[word]));
  const isFound = (word) => terms.some((term) => folded(word).includes(term));
  const telling = (lang) => (topic.shares[lang] >= 0.05 ? Math.ceil(8 / Math.max(topic.shown.length, 1)) : 0);
  const isNews = (word) => !topic.name.split(", ").includes(word);
  const shown = terms.length
    ? own.flat().filter(isFound).slice(0, 8)
    : own.flatMap((list, place) => list.slice(0, telling(languages[place]))).filter(isNews);
  return element("div", { class: "quiet" }, listed([...new Set(shown)].map((word) => isolated(word))));
}

// Returns a function that marks the open topic.
function showOverview() {
  let [terms, shown, open] = [[], topics, null];
  const hasRises = volume?.rise.some(Boolean);
  const share = { title: "Share", class: "number", key: (t) => t.share, cell: (t) => percent(t.share, 1) };
  const columns = [
    { title: "#", class: "number", ascending: true, key: (t) => t.number, cell: (t) => t.number },
    { title: "Topic", ascending: true, key: (t) => t.name, cell: (t) => [topicLink(t), glimpse(t, terms)] },
    share,
    isMultilingual && { title: "Languages", class: "optional", key: (t) => t.shares[languages[0]], cell: languageSplit },
    hasRises && {
      title: "Trend", class: "number optional", about: "Its share of the latest fifth of the posts, over its share before",
      key: (t) => t.rise, cell: (t) => `${t.rise >= RISING ? "↑ " : ""}×${t.rise.toFixed(1)}`,
    },
    health.has_summary && {
      title: "Coherence", class: "number optional", about: "How often its top words meet in a post: 0 is by chance",
      key: (t) => t.coherence, cell: (t) => t.coherence.toFixed(2),
    },
    { title: "Notes", key: (t) => t.warnings.length, cell: topicTags },
  ].filter(Boolean);
  const filters = [
    ["All topics", () => true],
    isMultilingual && ["Shared between languages", (t) => t.aligned],
    isMultilingual && ["Not shared", (t) => !t.aligned],
    hasRises && ["Rising", (t) => t.rise >= RISING],
    volume && ["With a burst", (t) => t.bursts.length],
    health.has_previous && ["New", (t) => t.status === "new"],
    health.has_summary && ["To distrust", (t) => t.warnings.length],
  ].filter(Boolean);
  const searched = topics.map((topic) => {
    const own = words.lists[topic.number].flatMap(([list]) => list.map((word) => words.spellings[word]));
    return folded([topic.name, topic.key, ...own].join("\n"));
  });

  const showRows = sortableTable(byId("topics"), columns, share, (topic, cells) => {
    const row = element("tr", { "data-topic": topic.number, class: topic.number === open ? "open" : "" }, cells);
    row.addEventListener("click", (event) => event.ctrlKey || event.metaKey || goToTopic(topic.number));
    return row;
  });
  byId("overview").style.setProperty("--topics", topics.length);
  const lightMap = drawMap(byId("map"));
  function refresh() {
    terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
    const isFound = (topic) => terms.every((term) => searched[topic.number].includes(term));
    shown = topics.filter(filters[byId("filter").selectedIndex][1]).filter(isFound);
    showRows(shown);
    fill(byId("matches"), `${count(shown.length)} of ${count(topics.length)}`);
    lightMap(shown.map((topic) => topic.number), open);
  }
  fill(byId("filter"), filters.map(([title]) => element("option", {}, title)));
  for (const id of ["search", "filter"]) byId(id).addEventListener("input", refresh);
  byId("map-key").hidden = !isMultilingual;
  refresh();
  return (number) => {
    open = number;
    for (const row of byId("topics").tBodies[0].rows) row.classList.toggle("open", row.dataset.topic === `${open}`);
    lightMap(shown.map((topic) => topic.number), open);
  };
}

function leadOf(burst) {
  const others = burst.languages.slice(1).map(nameOf).join(", ");
  if (burst.led_by) return others ? `${nameOf(burst.led_by)} first, then ${others}` : `${nameOf(burst.led_by)} only`;
  return burst.languages.length ? `${burst.languages.map(nameOf).join(", ")}; none clearly first` : "no one language";
}

function showTrends() {
  byId("trends-body").hidden = !volume;
  if (!volume) {
    const why = "No post has a time: name its column with --created-at-column.";
    return fill(byId("trends-note"), health.has_summary ? why : OLDER_RUN);
  }
  const totals = volume.languages.map((_, lang) =>
    volume.starts.map((_, column) => sum(volume.series.map((topic) => topic[lang][column]))));
  drawVolume(byId("volume"), totals);
  const gaps = volume.gaps.some(Boolean) ? " Long stretches with no posts are drawn short." : "";
  fill(byId("trends-note"), `${count(sum(totals.flat()))} posts have a topic and a time, shown in UTC.${gaps}`);
  if (!volume.bursts.length) return byId("bursts").replaceWith(element("p", { class: "quiet" }, "No topic had a burst."));
  const when = { title: "When", key: (b) => b.since, cell: during };
  sortableTable(byId("bursts"), [
    when,
    { title: "Topic", ascending: true, key: (b) => topics[b.topic].name, cell: (b) => topicLink(topics[b.topic]) },
    { title: "Posts", class: "number", key: (b) => b.posts, cell: (b) => count(b.posts) },
    { title: "Times its usual share", class: "number optional", key: (b) => b.ratio, cell: (b) => b.ratio.toFixed(1) },
    volume.languages.length > 1 && { title: "Languages", ascending: true, key: leadOf, cell: leadOf },
  ].filter(Boolean), when)(volume.bursts);
}

function showChanges() {
  if (!health.has_previous) {
    return byId("changes").append(element("p", { class: "quiet" }, "This run was trained without --previous."));
  }
  const fresh = topics.filter((topic) => topic.status === "new").sort((a, b) => b.share - a.share);
  const list = (title, items) => element("div", {}, element("h3", {}, title), element("ul", {}, items));
  const retired = ({ name, went }) => [name && [isolated(name), ": "], listed(went.map((word) => isolated(word)))];
  byId("changes").append(
    element("p", {}, `${count(topics.length - fresh.length)} of the ${count(topics.length)} topics go on.`),
    element("div", { class: "columns wide" },
      list(`New: ${fresh.length}`, fresh.map((t) => element("li", {}, topicLink(t), ` ${percent(t.share, 1)}`))),
      list(`Retired: ${data.retired.length}`, data.retired.map((topic) => element("li", {}, retired(topic))))),
  );
}
