# The least that any tool must do: one create and one watch. $1 is the number of VMs.
set -eu
kubectl create --validate=false -f vmis.json

declare -A entries=()
line='{.metadata.name} {.status.interfaces[0].ipAddress}{"\n"}'
# With hundreds of VMs a watch can end early. The benchmark refuses an inventory that is still short after these tries.
for _ in 1 2 3 4 5; do
  while ((${#entries[@]} < $1)) && read -r host address; do
    if [[ $address ]]; then entries[$host]="\"$host\": {\"ansible_host\": \"$address\"}"; fi
  done < <(kubectl get virtualmachineinstances --watch -o "jsonpath=$line")
  if ((${#entries[@]} == $1)); then break; fi
done

IFS=,
echo "{\"all\": {\"hosts\": {${entries[*]}}}}" >inventory.json
