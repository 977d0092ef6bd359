# The least that any tool must do: one create and one watch. $1 is the number of VMs.
set -eu
kubectl create --validate=false -f vmis.json

declare -A entries=()
line='{.metadata.name} {.status.interfaces[0].ipAddress}{"\n"}'
while ((${#entries[@]} < $1)); do
  read -r host address
  if [[ $address ]]; then entries[$host]="\"$host\": {\"ansible_host\": \"$address\"}"; fi
done < <(kubectl get virtualmachineinstances --watch -o "jsonpath=$line")

IFS=,
echo "{\"all\": {\"hosts\": {${entries[*]}}}}" >inventory.json
