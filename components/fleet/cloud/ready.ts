import type { dynamic } from "@pulumi/pulumi";
import { readyProviderFor, type ReadyInputs, type ReadyState } from "../ready/provider";
import type { Place } from "./adapter";
import type { Cloud } from "./cloud";
import { connect } from "./connection";
import { connectedFleet, type CloudHost } from "./watch";

export interface CloudReadyInputs extends ReadyInputs<CloudHost> {
  place: Place;
}

export function readyProvider(cloud: Cloud): dynamic.ResourceProvider<CloudReadyInputs, ReadyState> {
  return readyProviderFor<CloudReadyInputs>(
    ({ place }, env) => connectedFleet(connect(cloud, place, env)),
    ({ vm }) => vm.uid ?? vm.id,
  );
}
