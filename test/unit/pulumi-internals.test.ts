import { RunError } from "@pulumi/pulumi";
import { HOST_METHODS } from "../../cli/engine/inline-host";
import { hasUnknowns } from "../../components/kubevirt/target";
import { MusterError } from "../../lib/errors";

test("the SDK still has the private parts that the inline host uses", () => {
  const { LanguageServer } = require("@pulumi/pulumi/automation/server");
  const { LanguageRuntimeService } = require("@pulumi/pulumi/proto/language_grpc_pb");
  for (const method of HOST_METHODS) {
    expect([typeof LanguageServer.prototype[method], typeof LanguageRuntimeService[method].path]).toEqual([
      "function",
      "string",
    ]);
  }
});

test("it still takes a MusterError for one to print without a stack", () => {
  expect(RunError.isInstance(new MusterError("x"))).toBe(true);
});

test("it still marks unknown values the same way", () => {
  expect(hasUnknowns({ uid: require("@pulumi/pulumi/runtime/rpc").unknownValue })).toBe(true);
});
