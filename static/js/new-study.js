// Previews the chosen files, and sends the form without leaving the page, so that a refusal keeps the files.

const form = document.getElementById("new-study");
const preview = document.getElementById("preview");
const refusal = document.getElementById("refusal");
const mediaFiles = document.getElementById("media-files");
let latest = 0;
// It outlives the preview, whose list of systems is gone while the files cannot be read.
let baseline = form.dataset.baseline ?? "";

function notice(kind, text) {
  return Object.assign(document.createElement("div"), { className: `notice ${kind}`, textContent: text });
}

// Browsers refuse to send a file that was saved again after it was chosen.
const UNSENT = "The files could not be sent. If you have changed one, choose it again.";

function columns() {
  return [...form.querySelectorAll("select[data-column]")];
}

function filledIn() {
  const body = new FormData(form);
  if (!body.has("baseline")) body.set("baseline", baseline);
  return body;
}

// A chosen folder may hold much else, such as a model's weights. What is refused is still sent, to hear why.
const MEDIA = /^[^.]+$|\.(png|jpe?g|jfif|webp|avif|gif|bmp|tiff?|svg|hei[cf]|pdf|wav|flac|mp3|og[agv]|opus|aiff?|m4a|aac|mp4|mov|webm)$/i;

function withMedia(body) {
  if (!preview?.contains(mediaFiles)) return body;
  // A table shows where in the folder its paths start.
  const tables = [form.cases, form.outputs, form.ratings].flatMap((field) => [...(field?.files ?? [])]).map((table) => table.name);
  for (const file of form["media-folder"].files) {
    const wanted = !file.webkitRelativePath.includes("/.") && (MEDIA.test(file.name) || tables.includes(file.name));
    if (wanted) body.append(`media:${file.webkitRelativePath}`, file, "file");
  }
  for (const file of form["media-zip"].files) body.append("media", file);
  return body;
}

// fetch() does not say how far an upload has come.
function send(body, button) {
  const request = new XMLHttpRequest();
  const progress = Object.assign(document.createElement("span"), { className: "hint", role: "status" });
  button.after(" ", progress);
  request.upload.onprogress = ({ loaded, total }) => {
    if (total < 5e6) return;
    const megabytes = (bytes) => Math.round(bytes / 2 ** 20).toLocaleString("en");
    progress.textContent = `Sent ${megabytes(loaded)} of ${megabytes(total)} MB…`;
  };
  request.open("POST", location.href);
  request.setRequestHeader("X-Requested-With", "fetch");
  request.send(body);
  return new Promise((resolve, reject) => {
    request.onload = () => resolve(request);
    request.onerror = reject;
  }).finally(() => progress.remove());
}

async function showPreview() {
  if (!preview || !(form.ratings ?? form.outputs).files.length) return;
  const turn = ++latest;
  const body = filledIn();
  // What is shown stays until the reply comes, as it holds the corrections.
  if (!preview.hasChildNodes()) preview.append(notice("", "Reading the files…"));
  try {
    const response = await fetch(form.dataset.preview, { method: "POST", body, redirect: "error" });
    const html = await response.text();
    if (turn !== latest) return;
    if (!response.ok) throw new Error(response.statusText);
    const correcting = preview.querySelector("details")?.open;
    const focused = document.activeElement.dataset.name;
    preview.innerHTML = html;
    preview.querySelector("#media-place")?.append(mediaFiles);
    if (correcting) preview.querySelector("details")?.setAttribute("open", "");
    [...preview.querySelectorAll("[data-name]")].find((field) => field.dataset.name === focused)?.focus();
  } catch {
    if (turn === latest) preview.replaceChildren(notice("bad", UNSENT));
  }
}

form.addEventListener("change", ({ target }) => {
  if (mediaFiles?.contains(target)) return;
  const corrected = "column" in target.dataset;
  // Every column is sent as it is shown. Guessed afresh, the others could change with this one.
  if (corrected) for (const select of columns()) select.name = select.dataset.name;
  // A column of pictures is there to be seen.
  if (target.name === "media_column" && form[`show:${target.value}`]) form[`show:${target.value}`].checked = target.checked;
  if (target.name === "baseline") baseline = target.value;
  if (target.type === "file") preview.replaceChildren();
  if (corrected || target.type === "file" || ["rubric", "design", "media_column"].includes(target.name)) showPreview();
});

// A survey's table is read once it is filled in. After each field, the reply would replace what is typed next.
form.addEventListener("click", ({ target }) => "reread" in target.dataset && showPreview());
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.closest("[data-survey]")) return;
  event.preventDefault();
  showPreview();
});

// Choosing the same file again, once mended, must count as a change.
form.addEventListener("click", ({ target }) => {
  if (target.type === "file" && !preview.querySelector("[data-readable]")) target.value = "";
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button.primary");
  button.disabled = true;
  try {
    const reply = await send(withMedia(filledIn()), button);
    if (reply.status === 201) return location.assign(reply.getResponseHeader("Location"));
    if (reply.responseURL !== location.href.split("#")[0]) return location.assign(reply.responseURL);
    const page = new DOMParser().parseFromString(reply.responseText, "text/html");
    refusal.replaceChildren(...(page.getElementById("refusal") ?? page.querySelector("main")).childNodes);
  } catch {
    refusal.replaceChildren(notice("bad", UNSENT));
  }
  button.disabled = false;
  scrollTo(0, 0);
});

// On a slow connection, a file can be chosen before this script has come.
showPreview();
