const CAPACITY = /SkuNotAvailable|AllocationFailed|Overconstrained(Zonal)?AllocationRequest|SubnetIsFull/;
/** `OperationNotAllowed` also stands for other refusals. */
const QUOTA = /QuotaExceeded|PublicIPCountLimitReached|OperationNotAllowed.*\b[Qq]uota\b/s;

export function isNoRoom(errorText: string): boolean {
  return CAPACITY.test(errorText) || QUOTA.test(errorText);
}
