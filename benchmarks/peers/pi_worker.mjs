// Runs pi's sessions in process, with its default tools and session files. See `Worker`.
import { createInterface } from "node:readline";
import {
  createAgentSession,
  DefaultResourceLoader,
  getAgentDir,
  ModelRuntime,
} from "@earendil-works/pi-coding-agent";

const modelRuntime = await ModelRuntime.create();
const model = modelRuntime.getModel("scripted", "m");
const resourceLoader = new DefaultResourceLoader({ cwd: process.cwd(), agentDir: getAgentDir() });
await resourceLoader.reload();
const sessions = [];

async function turn(session, [prompt, expected]) {
  let streamed = "";
  let firstToken;
  const started = performance.now();
  const unsubscribe = session.subscribe(({ assistantMessageEvent: event }) => {
    if (event?.type !== "text_delta") return;
    firstToken ??= (performance.now() - started) / 1000;
    streamed += event.delta;
  });
  await session.prompt(prompt);
  unsubscribe();
  if (streamed !== expected || session.getLastAssistantText() !== expected) {
    throw new Error(`wrong reply: ${JSON.stringify(session.messages.at(-1))}`);
  }
  return firstToken;
}

async function converse([index, turns]) {
  const times = [];
  for (const each of turns) times.push(await turn(sessions[index], each));
  return times;
}

console.log("null");
for await (const line of createInterface({ input: process.stdin })) {
  const { open = 0, run = [] } = JSON.parse(line);
  for (let count = 0; count < open; count++) {
    sessions.push((await createAgentSession({ model, modelRuntime, resourceLoader })).session);
  }
  console.log(JSON.stringify((await Promise.all(run.map(converse))).flat()));
}
process.exit();
