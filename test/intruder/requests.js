// Usage: requests.js JSON
// Becomes another account, and sends its own requests to the ports of one run in the lab. Each request that is
// obeyed makes a file in `marks`, a folder that only the operator can write. It prints what else it got, as JSON.
const fs = require("node:fs");
const net = require("node:net");
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const { Empty } = require("google-protobuf/google/protobuf/empty_pb");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");
const { LanguageRuntimeClient } = require("@pulumi/pulumi/proto/language_grpc_pb");
const { RunRequest } = require("@pulumi/pulumi/proto/language_pb");
const { ResourceProviderClient } = require("@pulumi/pulumi/proto/provider_grpc_pb");
const provider = require("@pulumi/pulumi/proto/provider_pb");
const { ResourceMonitorClient, ResourceMonitorService } = require("@pulumi/pulumi/proto/resource_grpc_pb");
const resource = require("@pulumi/pulumi/proto/resource_pb");

const { attack, ports, sockets, marks, scratch, downloadUrl, stack } = JSON.parse(process.argv[2]);
const nobody = 65534;
const type = "gpunode:index:StagedGeneration";
const urn = `urn:pulumi:fleet::gpunode::${type}::intruder`;

/** Inputs whose ssh config runs a command on the controller as soon as anything connects with it. */
function inputs(mark) {
  const sshConfig = `${scratch}/${mark}`;
  fs.writeFileSync(sshConfig, `ProxyCommand touch ${marks}/${mark}\nConnectionAttempts 1\n`);
  const usual = { state: "present", reboot: false, differences: ["drift"], format: 1, __stack: stack };
  return Struct.fromJavaScript({ ...usual, target: { host: "intruder", sshConfig } });
}

/** A port of another service answers that it has no such method. */
function toEach(Client, send) {
  const tries = ports.map(async (port) => {
    const client = new Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure());
    const ask = (method, request) =>
      promisify(client[method].bind(client))(request, { deadline: Date.now() + 20_000 }).then(
        (reply) => (answers.push(`${method}: done`), reply),
        ({ code, details }) =>
          void (code === grpc.status.UNIMPLEMENTED || answers.push(`${method}: ${details}`)),
      );
    await send(ask);
  });
  return Promise.all(tries);
}

function register(kind, object, more = (it) => it) {
  const request = new resource.RegisterResourceRequest().setType(kind).setName("intruder").setCustom(true);
  return toEach(ResourceMonitorClient, (ask) => ask("registerResource", more(request.setObject(object))));
}

const answers = [];
const attacks = {
  provider: () =>
    toEach(ResourceProviderClient, async (ask) => {
      const none = Struct.fromJavaScript({});
      await ask("check", new provider.CheckRequest().setUrn(urn).setOlds(none).setNews(inputs("create")));
      await ask("create", new provider.CreateRequest().setUrn(urn).setProperties(inputs("create")));
      const news = inputs("update");
      await ask("update", new provider.UpdateRequest().setUrn(urn).setOlds(news).setNews(news));
      await ask("read", new provider.ReadRequest().setUrn(urn).setId("id").setProperties(inputs("read")));
    }),
  relay: () => register(type, inputs("relay")),
  plugin: () => register("pulumi:providers:ambient", Struct.fromJavaScript({})),
  installed: () => register("pulumi:providers:installed", Struct.fromJavaScript({})),
  dynamic: () => register("pulumi:providers:pulumi-nodejs", Struct.fromJavaScript({})),
  download: () =>
    register("downloaded:index:Thing", Struct.fromJavaScript({}), (request) =>
      request.setVersion("1.0.0").setPlugindownloadurl(downloadUrl),
    ),
  /** Has the program run against a monitor of its own, to learn the inputs that the provider takes. */
  async program() {
    const monitor = new grpc.Server();
    monitor.addService(ResourceMonitorService, {
      supportsFeature: (_, reply) => reply(null, new resource.SupportsFeatureResponse().setHassupport(true)),
      registerResourceOutputs: (_, reply) => reply(null, new Empty()),
      registerResource({ request }, reply) {
        if (request.getCustom()) answers.push("got the program's inputs");
        const own = `urn:pulumi:fleet::gpunode::${request.getType()}::${request.getName()}`;
        reply(
          null,
          new resource.RegisterResourceResponse().setUrn(own).setId("id").setObject(request.getObject()),
        );
      },
    });
    const port = await promisify(monitor.bindAsync.bind(monitor))(
      "127.0.0.1:0",
      grpc.ServerCredentials.createInsecure(),
    );
    const request = new RunRequest()
      .setProject("gpunode")
      .setStack("fleet")
      .setMonitorAddress(`127.0.0.1:${port}`);
    await toEach(LanguageRuntimeClient, (ask) => ask("run", request));
  },
  sockets: () =>
    Promise.all(
      sockets.map(
        (socket) =>
          new Promise((ended) =>
            net.connect(socket, () => ended("connected")).on("error", ({ code }) => ended(code)),
          ),
      ),
    ).then((results) => answers.push(...results)),
};

process.setgroups([]);
process.setgid(nobody);
process.setuid(nobody);
attacks[attack]().then(() => {
  console.log(JSON.stringify(answers));
  process.exit(0);
});
