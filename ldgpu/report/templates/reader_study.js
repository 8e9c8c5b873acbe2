"use strict";

const SIDES = ["left", "right"];
const BLANK_MS = 200; // between trials, so that a double press cannot answer an unseen pair
const element = (id) => document.getElementById(id);
const study = JSON.parse(element("study").textContent);

let reader = null;
let trials = [];
let answers = []; // one for each trial done, practice included
let shownAt = 0;

// Storage may be switched off or full. The study then goes on, with a warning.
function stored(name, value) {
  const key = `ldgpu ${study.study} ${name}`;
  try {
    if (value !== undefined) localStorage.setItem(key, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(key));
  } catch {
    element("warning").hidden = false;
    return null;
  }
}

// Which processing comes first is as good as random over readers, and fixed for each.
function blocksFor(name) {
  let hash = 2166136261;
  for (const letter of study.study + name) hash = Math.imul(hash ^ letter.codePointAt(0), 16777619);
  return Math.imul(hash ^ (hash >>> 15), 2246822507) < 0 ? [...study.blocks].reverse() : study.blocks;
}

function trialsOf(block, position) {
  const part = `Part ${position + 1} of ${study.blocks.length}`;
  const practice = block.practice.map((pair, index) => ({
    pair,
    side: block.practiceSides[index],
    count: `${part}: practice ${index + 1} of ${block.practice.length}`,
    pause: index === 0 && [`${part}: practice`, "These trials start easy, and tell you whether you were right."],
  }));
  const scored = block.scored.map((pair, index) => ({
    pair,
    processing: block.processing,
    count: `${part}: trial ${index + 1} of ${block.scored.length}`,
    pause: index === 0
      ? [`${part}: scored trials`, "From here on your answers count, and there is no feedback."]
      : index % study.breakEvery === 0 && ["Take a break", `${index} of ${block.scored.length} trials in this part are done.`],
  }));
  return [...practice, ...scored];
}

function show(screen, section = screen) {
  document.body.dataset.screen = screen;
  for (const other of document.querySelectorAll("section")) other.hidden = other.id !== section;
  element("reader").hidden = !["pause", "end"].includes(screen);
  document.activeElement?.blur();
}

function signIn(name) {
  reader = name;
  if (name === null) {
    show("start");
    element("name").focus();
    return;
  }
  element("reader-name").textContent = name;
  trials = blocksFor(name).flatMap(trialsOf);
  answers = stored(`answers ${name}`) ?? [];
  const next = trials[answers.length];
  if (next && !next.pause) pause(["Welcome back", `Next is ${next.count.toLowerCase()}.`]);
  else advance();
}

function pause([title, text]) {
  element("pause-title").textContent = title;
  element("pause-text").textContent = text;
  show("pause");
}

function advance() {
  const next = trials[answers.length];
  if (!next) show("end");
  else if (next.pause) pause(next.pause);
  else present();
}

async function present() {
  const trial = trials[answers.length];
  show("blank", "trial");
  element("count").textContent = trial.count;
  element("hint").textContent = "Which is malignant? Press ← or →.";
  const decoded = SIDES.map((side, index) => {
    Object.assign(element(side), { src: trial.pair[index], className: "" });
    return element(side).decode();
  });
  await Promise.all([...decoded, new Promise((done) => setTimeout(done, BLANK_MS))]);
  if (document.body.dataset.screen !== "blank") return;
  show("trial");
  shownAt = performance.now();
}

function choose(choice) {
  if (document.body.dataset.screen !== "trial") return;
  const trial = trials[answers.length];
  answers.push({ choice, milliseconds: Math.round(performance.now() - shownAt) });
  stored(`answers ${reader}`, answers);
  if (trial.processing) return advance();
  const right = SIDES[trial.side];
  element(right).className = "malignant";
  element("hint").textContent = `${choice === right ? "Correct" : "Wrong"}: the ${right} one is malignant. Press space, or click an image.`;
  show("feedback", "trial");
}

function proceed() {
  const screen = document.body.dataset.screen;
  if (screen === "pause") present();
  if (screen === "feedback") advance();
}

function save() {
  const order = blocksFor(reader).map((block) => block.processing);
  const scored = order.map((name) => [name, answers.filter((_, index) => trials[index].processing === name)]);
  const content = { format: study.format, study: study.study, reader, order, trials: Object.fromEntries(scored) };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content)], { type: "application/json" }));
  link.download = `answers-${study.study}-${reader.replace(/[^\p{L}\p{N}]+/gu, "_")}.json`;
  link.click();
}

function changeReader(name) {
  stored("reader", name);
  signIn(name);
}

element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  changeReader(element("name").value.trim());
  element("name").value = "";
});
element("leave").addEventListener("click", () => changeReader(null));
element("continue").addEventListener("click", proceed);
element("save").addEventListener("click", save);
for (const side of SIDES) {
  element(side).addEventListener("click", () => (document.body.dataset.screen === "feedback" ? proceed() : choose(side)));
}
addEventListener("keydown", (event) => {
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "ArrowLeft") choose("left");
  if (event.key === "ArrowRight") choose("right");
  if (event.key === " " && event.target === document.body) {
    event.preventDefault();
    proceed();
  }
});
// Another tab has answered for this reader. Catching up keeps this one from undoing that.
addEventListener("storage", (event) => {
  if (event.key === `ldgpu ${study.study} answers ${reader}`) signIn(reader);
});

signIn(stored("reader"));
