// The page on which a team uploads, and sees its entries. Whatever comes from a team is only ever set as text.
"use strict";

const byId = (id) => document.getElementById(id);
// Challenges under different paths of one host each have their own token.
const TOKEN_KEY = `phatz token ${location.pathname}`;
// A file is hashed in memory, so only one up to this size is. With its hash, sending it again needs no quota.
const LARGEST_HASHED = 200e6;
let shown = "";
let timer;
let described;

function tell(text, refused = false) {
  byId("message").textContent = text;
  byId("message").className = refused ? "refused" : "";
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Resolves to the answer's JSON, or rejects with its reason. Unlike fetch, XMLHttpRequest reports an upload's progress.
function ask(method, path, body, headers = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `api/${path}`);
    request.responseType = "json";
    const token = sessionStorage.getItem(TOKEN_KEY);
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => (byId("progress").value = event.loaded / event.total);
    request.onerror = () => reject(new Error("The server cannot be reached. Try again: that costs no quota."));
    request.onload = () => {
      if (request.status < 300) return resolve(request.response);
      if (request.status === 401) signOut();
      reject(new Error(request.response?.reason ?? `The server answers ${request.status} ${request.statusText}.`));
    };
    request.send(body);
  });
}

const post = (path, message) => ask("POST", path, JSON.stringify(message), { "Content-Type": "application/json" });

// An event handler that shows why its action failed.
function telling(action) {
  return async (event) => {
    event?.preventDefault();
    try {
      await action();
    } catch (error) {
      tell(error.message, true);
    }
  };
}

function signOut() {
  sessionStorage.removeItem(TOKEN_KEY);
  clearTimeout(timer);
  byId("inside").hidden = byId("new-token").hidden = byId("describe").hidden = true;
  byId("outside").hidden = false;
}

async function signIn(token) {
  if (!/^[\w-]+$/.test(token)) throw new Error("That is not a token. Copy the whole of the one that you were given.");
  sessionStorage.setItem(TOKEN_KEY, token);
  tell("");
  await refresh();
}

async function refresh() {
  clearTimeout(timer);
  timer = setTimeout(telling(refresh), 15000);
  const team = await ask("GET", "team");
  byId("outside").hidden = true;
  byId("inside").hidden = false;
  byId("team").textContent = team.team;
  const deadline = team.deadline ? `The deadline is ${readable(team.deadline)} UTC.` : "";
  const state = team.closed ? "The challenge is closed, so a new entry gets no rank." : deadline;
  byId("quota").textContent = `You may send ${team.left_today} more of ${team.quota} today (UTC). ${state}`;
  byId("none").hidden = team.entries.length > 0;
  byId("table").hidden = team.entries.length === 0;
  // Rows are left alone while nothing changes, so that an open receipt stays open.
  if (shown !== JSON.stringify(team)) {
    shown = JSON.stringify(team);
    byId("entries").replaceChildren(...[...team.entries].reverse().map((entry) => row(entry, team)));
  }
  if (team.entries.some((entry) => entry.state === "waiting")) {
    clearTimeout(timer);
    timer = setTimeout(telling(refresh), 1000);
  }
}

const readable = (time) => time.replace("T", " ").replace("Z", "");

function row(entry, team) {
  const name = element("th", element("bdi", entry.entry));
  name.scope = "row";
  const marks = ["final", "nominated", "late", "withdrawn"].filter((mark) => entry[mark]);
  if (entry.state !== "scored") marks.push(entry.state);
  else if (!entry.current && !entry.withdrawn) marks.push("replaced");
  for (const mark of marks) name.append(" ", Object.assign(element("span", mark), { className: "tag" }));
  const cells = [entry.track ?? "–", readable(entry.received), outcome(entry)].map((cell) => element("td", cell));
  return element("tr", name, ...cells, element("td", ...actions(entry, team)));
}

function outcome(entry) {
  if (entry.state === "refused") return entry.reason;
  if (entry.state === "waiting") return entry.ahead ? `In the queue, behind ${entry.ahead}.` : "Being scored.";
  const receipt = entry.receipt ?? {};
  const known = (scores) => Object.entries(scores ?? {}).filter(([, value]) => value !== null);
  const headline = known(receipt.ranked_by).map((score) => score.join(" "));
  const lines = known(receipt.metrics).map(([metric, value]) => {
    const interval = receipt.intervals[metric];
    return element("li", `${metric} ${value}${interval ? ` (${interval.join(" to ")})` : ""}`);
  });
  const summary = element("summary", headline.join(", ") || "Accepted");
  return element("details", summary, element("p", receipt.validation ?? ""), element("ul", ...lines));
}

function actions(entry, team) {
  if (!entry.current) return [];
  const chosen = { entry: entry.entry, track: entry.track };
  const button = (label, action) => Object.assign(element("button", label), { type: "button", onclick: telling(action) });
  const choose = async (path, done) => {
    await post(path, chosen);
    tell(done);
    await refresh();
  };
  const buttons = [button("Describe", () => startDescribing(chosen, entry.description))];
  if (team.closed) return buttons;
  if (!entry.late && !entry.nominated) {
    buttons.push(button("Nominate", () => choose("nominations", `${entry.entry} is your final entry.`)));
  }
  const withdraw = () => confirm(`Withdraw ${entry.entry}?`) && choose("withdrawals", `${entry.entry} is withdrawn.`);
  return [...buttons, button("Withdraw", withdraw)];
}

function startDescribing(chosen, text) {
  described = chosen;
  byId("described").textContent = chosen.entry;
  byId("description").value = text ?? "";
  byId("describe").hidden = false;
  byId("description").focus();
}

async function checksum(file) {
  if (!crypto.subtle || file.size > LARGEST_HASHED) return {};
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return { "X-Checksum-SHA256": Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}

async function upload() {
  const [file] = byId("file").files;
  const [track] = byId("track").selectedOptions;
  // A browser cannot read a refusal while it is still sending, so what the server would say is said here.
  if (file.size > Number(track.dataset.largest)) {
    throw new Error(`${file.name} is over the limit of ${Number(track.dataset.largest).toLocaleString("en")} bytes.`);
  }
  const address = [track.value, byId("entry").value].map(encodeURIComponent).join("/");
  const send = byId("upload").querySelector("button");
  Object.assign(byId("progress"), { value: 0, hidden: false });
  send.disabled = true;
  try {
    const query = new URLSearchParams({ name: file.name.slice(-100) });
    const accepted = await ask("PUT", `entries/${address}?${query}`, file, await checksum(file));
    tell(`${file.name} arrived at ${readable(accepted.received)} UTC. Its receipt appears below.`);
    byId("upload").reset();
  } finally {
    byId("progress").hidden = true;
    send.disabled = false;
  }
  await refresh();
}

async function start() {
  const challenge = await ask("GET", "challenge");
  const tracks = challenge.tracks.map((track) => [track.name, track.name, track.largest_file]);
  if (tracks.length > 1) tracks.push(["those that the archive names", "-", tracks.reduce((sum, track) => sum + track[2], 0)]);
  for (const [label, value, largest] of tracks) {
    byId("track").appendChild(new Option(label, value)).dataset.largest = largest;
  }
  byId("track-choice").hidden = tracks.length === 1;
  byId("invited").hidden = !challenge.inviting;
  if (sessionStorage.getItem(TOKEN_KEY)) await refresh();
  else signOut();
}

byId("sign-in").onsubmit = telling(async () => {
  await signIn(byId("token").value.trim());
  byId("sign-in").reset();
});
byId("join").onsubmit = telling(async () => {
  const joined = await post("teams", { invitation: byId("invitation").value, team: byId("team-name").value });
  byId("new-token").querySelector("code").textContent = joined.token;
  byId("new-token").hidden = false;
  await signIn(joined.token);
});
byId("describe").onsubmit = telling(async () => {
  await post("descriptions", { ...described, text: byId("description").value });
  byId("describe").hidden = true;
  tell(`The page of ${described.entry} will show the description.`);
  await refresh();
});
byId("file").onchange = () => {
  byId("entry").value ||= byId("file").files[0]?.name.replace(/(\.[a-z]\w*){1,2}$/i, "") ?? "";
};
byId("upload").onsubmit = telling(upload);
byId("sign-out").onclick = signOut;
telling(start)();
