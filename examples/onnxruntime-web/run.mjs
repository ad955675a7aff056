// Runs the cases of `refops export DIR` on onnxruntime-web's WebAssembly build: node run.mjs DIR
import fs from "node:fs";
import { join } from "node:path";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";
import * as ort from "onnxruntime-web";
import protobuf from "protobufjs";

// The fields of ONNX's TensorProto that an export uses.
const TensorProto = protobuf
  .parse(`syntax = "proto2"; message TensorProto {
    repeated int64 dims = 1; optional int32 data_type = 2;
    repeated bytes string_data = 6; optional bytes raw_data = 9; }`)
  .root.lookupType("TensorProto");

// By ONNX's number. The JavaScript API has no bfloat16, complex or 8-bit float tensors.
const TYPES = {
  1: ["float32", Float32Array], 2: ["uint8", Uint8Array], 3: ["int8", Int8Array],
  4: ["uint16", Uint16Array], 5: ["int16", Int16Array], 6: ["int32", Int32Array],
  7: ["int64", BigInt64Array], 8: ["string"], 9: ["bool", Uint8Array],
  10: ["float16", globalThis.Float16Array ?? Uint16Array], 11: ["float64", Float64Array],
  12: ["uint32", Uint32Array], 13: ["uint64", BigUint64Array],
};
const REFUSAL = new RegExp([
  "ERROR_CODE: 9,", // NOT_IMPLEMENTED
  "^unsupported data type",
  "MLDataType for: \\S+ is not currently registered",
  "data type is not supported with",
  "only \\*guarantees\\* support for models stamped with",
  "Unsupported model IR version",
].join("|"));
const RESULT = /^(actual_\d+\.pb|error\.txt|unsupported\.txt)$/;

function readTensor(file) {
  const { dims, dataType, stringData, rawData } = TensorProto.decode(fs.readFileSync(file));
  if (!TYPES[dataType]) throw new Error(`unsupported data type: ${dataType}`);
  const [type, Data] = TYPES[dataType];
  // Copied, because a typed array must be aligned and the bytes in a message are not.
  const data = Data ? new Data(new Uint8Array(rawData).buffer) : stringData.map(String);
  return new ort.Tensor(type, data, dims.map(Number));
}

function writeTensor(file, { type, data, dims }) {
  const dataType = Number(Object.keys(TYPES).find((number) => TYPES[number][0] === type));
  const values = type === "string"
    ? { stringData: data.map((text) => Buffer.from(text)) }
    : { rawData: Buffer.from(data.buffer, data.byteOffset, data.byteLength) };
  fs.writeFileSync(file, TensorProto.encode({ dims, dataType, ...values }).finish());
}

async function runModel(model, first) {
  const file = fs.readFileSync(join(root, model.folder, "model.onnx"));
  let opening;
  for (let number = first; number < model.data_sets; number++) {
    parentPort.postMessage([models.indexOf(model), number]);
    const folder = dataSet(model, number);
    try {
      const feeds = Object.fromEntries(
        model.inputs.map((name, j) => [name, readTensor(join(folder, `input_${j}.pb`))]),
      );
      opening ??= ort.InferenceSession.create(file, { logSeverityLevel: 4 });
      const outputs = await (await opening).run(feeds, { logSeverityLevel: 4 });
      model.outputs.forEach((name, j) => writeTensor(join(folder, `actual_${j}.pb`), outputs[name]));
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) throw error; // its memory cannot be trusted
      const message = String(error?.message ?? error);
      const name = REFUSAL.test(message) ? "unsupported.txt" : "error.txt";
      fs.writeFileSync(join(folder, name), message);
    }
  }
  await opening?.then((session) => session.release(), () => {});
}

// An abort ends the worker, and a new one goes on with the next data set. The one that aborted is
// left without a result, which `refops verify` reports as a crash.
function startWorker(from) {
  let at, failure;
  new Worker(new URL(import.meta.url), { argv: [root], workerData: from })
    .on("message", (position) => (at = position))
    .on("error", (error) => (failure = error))
    .on("exit", () => {
      if (!failure) return;
      if (!at) throw failure;
      console.error(`${dataSet(models[at[0]], at[1])}: ${failure}`);
      startWorker([at[0], at[1] + 1]);
    });
}

const root = process.argv[2];
if (!root) {
  console.error("usage: node run.mjs DIR");
  process.exit(2);
}
const { models } = JSON.parse(fs.readFileSync(join(root, "manifest.json"), "utf8"));
const dataSet = (model, number) => join(root, model.folder, `test_data_set_${number}`);

if (isMainThread) {
  // All before the first run, so that an interrupted run leaves no answers of an earlier one.
  for (const model of models) {
    const sets = Array.from({ length: model.data_sets }, (_, number) => dataSet(model, number));
    for (const folder of [join(root, model.folder), ...sets]) {
      const earlier = fs.readdirSync(folder).filter((name) => RESULT.test(name));
      earlier.forEach((name) => fs.rmSync(join(folder, name)));
    }
  }
  console.log(`onnxruntime-web ${ort.env.versions.web}: ${models.length} models`);
  startWorker([0, 0]);
} else {
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "fatal"; // errors are in the files
  const [firstModel, firstSet] = workerData;
  for (let index = firstModel; index < models.length; index++) {
    await runModel(models[index], index === firstModel ? firstSet : 0);
  }
}
