// Files to import, dropped anywhere on the page or chosen. Each is sent as it is, with progress.
const form = document.querySelector("[data-uploads]");
const [bar, fault] = ["sending", "fault"].map((name) => form.querySelector(`[data-${name}]`));
const FAILURES = {
  0: "It could not be sent. Check the connection, and try again.",
  403: "That was refused. Your role may have changed: reload the page.",
  413: "It is larger than a proxy in front of Quoth allows.",
};

function show(name, share) {
  bar.hidden = false;
  bar.querySelector("[role=status]").textContent = `Uploading ${name}`;
  bar.querySelector(".number").textContent = `${Math.round(100 * share)}%`;
  bar.querySelector("rect").setAttribute("width", `${100 * share}%`);
}

// fetch() cannot report how much has been sent.
const send = (file) =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${form.action}?${new URLSearchParams({ name: file.name, opened_in: form.elements.opened_in.value })}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => show(file.name, loaded / (total || 1));
    request.onloadend = () => {
      const reply = request.status === 200 && request.response;
      resolve(reply || { error: FAILURES[request.status] ?? "It was not taken. Reload the page, and try again." });
    };
    show(file.name, 0);
    request.send(file);
  });

async function upload(files) {
  if (!bar.hidden || !files.length) return;
  fault.textContent = "";
  const replies = [];
  for (const file of files) replies.push({ name: file.name, ...(await send(file)) });
  bar.hidden = true;
  form.reset();
  const refused = replies.filter(({ error }) => error);
  if (refused.length) fault.textContent = refused.map(({ name, error }) => `${name}: ${error}`).join("\n");
  else if (replies.length === 1) location.assign(replies[0].address);
  else location.reload();
}

const hasFiles = ({ dataTransfer }) => dataTransfer?.types.includes("Files");

form.addEventListener("change", ({ target }) => upload([...target.files]));
document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  form.toggleAttribute("data-over", true);
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || form.removeAttribute("data-over"));
document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  form.removeAttribute("data-over");
  if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    fault.textContent = "That is a folder. Zip it first, or run quoth import on it.";
  } else upload([...event.dataTransfer.files]);
});
