// One topic: its words side by side, its volume and its posts.
const OLDER_RUN = "This run was written before mtm made the tables for this part. Train again to see it.";

const translationsOf = new Map();
for (let place = 0; place < words.translations.length; place++) {
  const [word, other] = [words.translations[place], words.translations[place ^ 1]];
  translationsOf.set(word, [...(translationsOf.get(word) ?? []), other]);
}

// Probabilities come as hundredths of their negative logarithm.
function rankedWords([list, surprises, lifts, counts], weight) {
  const relevance = (place) => -weight * surprises[place] - (1 - weight) * lifts[place];
  const best = [...list.keys()].sort((a, b) => relevance(b) - relevance(a)).slice(0, words.shown);
  const probability = (surprise) => Math.exp(-surprise / 100);
  return best.map((place) => ({
    word: list[place], uses: counts[place], own: probability(surprises[place]), overall: probability(words.overall[list[place]]),
  }));
}

// Numbers the groups of shown words that translate each other, directly or through another shown word.
function translationGroups(shown) {
  const groups = new Map();
  let number = 0;
  for (const first of shown) {
    if (groups.has(first)) continue;
    const members = new Set([first]);
    for (const word of members) translationsOf.get(word)?.forEach((other) => shown.has(other) && members.add(other));
    if (members.size > 1) number += 1;
    for (const word of members) groups.set(word, members.size > 1 ? number : null);
  }
  return groups;
}

function wordItem({ word, uses, own, overall }, lang, longest, groups) {
  const group = groups.get(word);
  const others = (translationsOf.get(word) ?? []).filter((other) => groups.has(other));
  const translated = `translates as ${others.map((other) => words.spellings[other]).join(", ")}`;
  const bar = (probability) => element("i", { style: `width: ${percent(probability / longest, 1)}` });
  const figures = `Used ${count(uses)} times in it: ${percent(own, 2)} of the topic, ${percent(overall, 3)} of all posts`;
  return element("li", { "data-group": group ?? "" },
    element("span", {}, isolated(words.spellings[word], { lang, class: "word" }),
      group && element("span", { class: "pair", role: "img", title: translated, "aria-label": translated }, group),
      element("span", { class: "quiet uses" }, count(uses))),
    element("span", { class: "bars", title: figures }, bar(own), bar(overall)));
}

function listFacts(topic, lang) {
  const { coherence, exclusivity, nearest, warning } = diagnosticsOf(topic, lang);
  return coherence !== undefined && element("p", { class: "note" },
    `coherence ${coherence.toFixed(2)}, exclusivity ${exclusivity.toFixed(2)}`,
    warning && element("div", { class: "alarm" }, WARNINGS[warning],
      warning === "duplicate" && [": ", topicLink(topics[nearest])]));
}

function showWords(topic) {
  const weight = Number(byId("relevance").value);
  const lists = words.lists[topic.number].map((list) => rankedWords(list, weight));
  const groups = translationGroups(new Set(lists.flat().map(({ word }) => word)));
  fill(byId("relevance-value"), `λ = ${weight.toFixed(1)}`);
  const absent = languages.filter((lang) => !isShown(topic, lang));
  fill(byId("absent"), absent.length > 0 && `Not discussed in ${absent.map(nameOf).join(", ")}.`);
  fill(byId("words"), languages.map((lang, place) => {
    if (absent.includes(lang)) return null;
    const doubt = topic.unconfirmed.includes(lang)
      && element("p", { class: "alarm" }, "Perhaps another subject: nothing in these posts ties them to the others.");
    const longest = Math.max(...lists[place].flatMap(({ own, overall }) => [own, overall]));
    const share = isMultilingual && element("span", { class: "quiet" }, ` ${percent(topic.shares[lang])}`);
    return element("div", inColour(lang), element("h4", {}, nameOf(lang), share), doubt,
      element("ol", { class: "words" }, lists[place].map((word) => wordItem(word, lang, longest, groups))),
      listFacts(topic, lang));
  }));
}

function lightTranslations(event) {
  const group = event.target.closest("li")?.dataset.group;
  for (const item of byId("words").querySelectorAll("li")) {
    item.classList.toggle("lit", Boolean(group) && item.dataset.group === group);
  }
}

// The direction is the language's, since a post often starts with a handle or a link in Latin letters.
function postItem([lang, text, stretches = []]) {
  const [characters, parts] = [Array.from(text), []]; // offsets count code points
  let done = 0;
  for (const [start, end, own] of stretches) {
    const attributes = { ...inColour(own), class: "spoken", lang: own, title: nameOf(own) };
    parts.push(characters.slice(done, start).join(""), element("span", attributes, characters.slice(start, end).join("")));
    done = end;
  }
  const hasRightToLeft = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Thaana}\p{Script=Syriac}]/u.test(text);
  const dir = hasRightToLeft && /^(ar|ckb|dv|fa|he|ps|sd|ug|ur|yi)$/.test(lang) ? "rtl" : "auto";
  return element("li", { lang, dir }, parts, characters.slice(done).join(""));
}

function showPosts(topic) {
  const posts = data.posts?.[topic.number] ?? [];
  const [mixed, plain] = [posts.filter((post) => post[2]), posts.filter((post) => !post[2])];
  const columns = coloured.filter((lang) => plain.some((post) => post[0] === lang)).map((lang) =>
    element("div", inColour(lang), element("h4", {}, nameOf(lang)),
      element("ul", { class: "posts" }, plain.filter((post) => post[0] === lang).map(postItem))));
  const left = health.has_summary ? "The posts' texts are left out of this report." : OLDER_RUN;
  const none = data.posts ? "This is the main topic of no post in one language." : left;
  fill(byId("posts"), columns.length ? columns : element("p", { class: "quiet" }, none));
  byId("mixed").hidden = !mixed.length;
  const spoken = new Set(mixed.flatMap((post) => post[2].map((stretch) => stretch[2])));
  fill(byId("mixed-key"), [...spoken].sort().map((lang) =>
    element("span", { ...inColour(lang), class: "tag spoken" }, nameOf(lang))));
  fill(byId("mixed-posts"), mixed.map(postItem));
}

function showTopic(topic) {
  const spoken = topic.languages?.length > 0 && ` Discussed in ${topic.languages.map(nameOf).join(", ")}.`;
  const unshared = !topic.languages && !topic.aligned && " Not shared: its lists may be about different subjects.";
  const changed = (title, list) => list.length > 0 && [` ${title}: `, listed(list.map((word) => isolated(word))), "."];
  fill(byId("topic-title"), element("span", { class: "quiet" }, `${topic.number} `), isolated(topic.name));
  fill(byId("topic-facts"), topicTags(topic), `${percent(topic.share, 1)} of all words.`, isMultilingual && [spoken, unshared],
    element("span", { class: "note" }, ` Key ${topic.key}`));
  fill(byId("topic-changes"), topic.status === "continued" && [
    `Goes on from the previous run, with similarity ${topic.likeness.toFixed(2)}.`,
    changed("New among its top words", topic.came), changed("Gone", topic.went)]);
  for (const [id, step] of [["previous-topic", topics.length - 1], ["next-topic", 1]]) {
    byId(id).href = `#topic=${(topic.number + step) % topics.length}`;
  }
  showWords(topic);
  showPosts(topic);
  byId("topic-time").hidden = !volume;
  if (volume) drawVolume(byId("topic-volume"), volume.series[topic.number], topic.bursts);
  fill(byId("topic-bursts"), [...topic.bursts].sort((a, b) => a.since - b.since).map((burst) => element("li", {},
    `Burst, ${during(burst)}: ${count(burst.posts)} posts, ${burst.ratio.toFixed(1)} times its usual share`,
    volume.languages.length > 1 && ` (${leadOf(burst)})`)));
}
