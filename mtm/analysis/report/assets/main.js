// Puts the page together, and follows `#topic=N` in the address.
let openTopic = topics.reduce((largest, topic) => (topic.share > largest.share ? topic : largest));

function goToTopic(number) {
  if (location.hash === `#topic=${number}`) followAddress();
  else location.hash = `topic=${number}`;
}

function followAddress() {
  const asked = /^#topic=(.*)$/.exec(location.hash);
  const found = asked && /^\d+$/.test(asked[1]) && topics[Number(asked[1])];
  openTopic = found || openTopic;
  showTopic(openTopic);
  markOpen(openTopic.number);
  if (!asked) return;
  if (!found) byId("topic-facts").prepend(element("div", { class: "alarm" }, `This run has no topic ${asked[1]}.`));
  // Previous and Next keep the focus, so that Enter goes on through the topics.
  if (!document.activeElement.matches(".button")) byId("topic-title").focus({ preventScroll: true });
  byId("topic").scrollIntoView();
}

const spokenIn = Object.keys(health.languages).map((lang) =>
  element("span", { ...inColour(lang), class: "spoken" }, nameOf(lang)));
fill(byId("summary"), `${count(topics.length)} topics in ${count(health.counts.posts)} posts in `, listed(spokenIn),
  `. Trained on ${health.started_at.slice(0, 10)} with the ${health.model} model.`);
byId("translation-key").hidden = !words.translations.length;
const markOpen = showOverview();
showTrends();
showChanges();
showHealth();
followAddress();
addEventListener("hashchange", followAddress);
byId("relevance").addEventListener("input", () => showWords(openTopic));
for (const name of ["mouseover", "mouseleave"]) byId("words").addEventListener(name, lightTranslations);
