export const PORT_FORWARD_RIGHT = {
  verb: "get",
  group: "subresources.kubevirt.io",
  resource: "virtualmachineinstances",
  subresource: "portforward",
  text: "get on virtualmachineinstances/portforward in subresources.kubevirt.io",
  advice: "Bind the Role in muster's deploy/role.yaml to this account, or apply it again if it is an older one.",
};
