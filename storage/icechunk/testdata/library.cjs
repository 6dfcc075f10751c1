// The real library's side of library_test.go: node library.cjs COMMAND REPOSITORY [SOURCES].
const { Repository, Storage } = require("@earthmover/icechunk");
const readline = require("readline");

const [command, path, sources] = process.argv.slice(2);
const prefix = `file://${sources}/`;
const trusted = sources ? { [prefix]: null } : {};

const array = (steps) => Buffer.from(JSON.stringify({
  zarr_format: 3, node_type: "array", shape: [steps, 1], data_type: "uint8", fill_value: 0,
  chunk_grid: { name: "regular", configuration: { chunk_shape: [1, 1] } },
  chunk_key_encoding: { name: "default", configuration: { separator: "/" } },
  codecs: [{ name: "bytes" }], dimension_names: ["time", null],
}));

const open = async () => Repository.open(await Storage.newLocalFilesystem(path), null, trusted);

async function commit(repository, edit) {
  const session = await repository.writableSession("main");
  await edit(session.store);
  return session.commit("by the library");
}

// Makes a repository with every kind of reference and, in version 2, most kinds of operation.
async function make(version) {
  const container = { name: "near", urlPrefix: prefix, store: { type: "LocalFileSystem", field0: sources } };
  const config = { inlineChunkThresholdBytes: 20, virtualChunkContainers: { [prefix]: container } };
  const repository = await Repository.create(await Storage.newLocalFilesystem(path), config, version, trusted);
  const first = await commit(repository, async (store) => {
    await store.set("zarr.json", Buffer.from('{"zarr_format":3,"node_type":"group"}'));
    await store.set("b/zarr.json", array(1200));
    await store.set("b/c/0/0", Buffer.from("inline"));
    await store.set("b/c/1/0", Buffer.from("native".repeat(10)));
    // So many locations make the library compress them.
    const location = (step) => (step == 2 && version == 2 ? "vcc://near/" : prefix) + `source${step % 10}`;
    const chunk = (step) => ({ index: [step, 0], location: location(step), offset: step % 7, length: 2 });
    await store.setVirtualRefs("/b", Array.from({ length: 1198 }, (_, i) => chunk(i + 2)), true);
  });
  if (version == 1) return;
  await repository.createTag("theirs", first);
  await repository.createTag("deleted", first);
  await repository.deleteTag("deleted");
  await repository.createBranch("side", first);
  await repository.createBranch("deleted", first);
  await repository.resetBranch("deleted", first);
  await repository.deleteBranch("deleted");
  await repository.setFeatureFlag("move_node", false);
}

// Begins a commit that sets a key, waits for a line of input, and then rebases it over what has come since.
async function rebase() {
  const session = await (await open()).writableSession("main");
  await session.store.set(process.env.KEY, Buffer.from("rebased"));
  console.log("begun");
  for await (const _ of readline.createInterface({ input: process.stdin })) break;
  await session.rebase();
  await session.commit("rebased");
}

async function describe() {
  const repository = await open();
  const { store } = await repository.readonlySession({ branch: "main" });
  const objects = {};
  for (const key of await store.list()) objects[key] = Buffer.from(await store.get(key)).toString();
  if (repository.specVersion == 1) return console.log(JSON.stringify({ objects }));
  console.log(JSON.stringify({
    objects,
    tags: await repository.listTags(),
    branches: await repository.listBranches(),
    disabled: (await repository.disabledFeatureFlags()).map((flag) => flag.name),
    threshold: repository.config.inlineChunkThresholdBytes,
    splits: repository.config.manifest?.splitting.split_sizes.length,
    metadata: (await repository.ancestry({ branch: "main" }))[0].metadata,
  }));
}

const commands = { make1: () => make(1), make2: () => make(2), rebase, describe };
commands[command]().catch((error) => {
  console.error(String(error));
  process.exit(1);
});
