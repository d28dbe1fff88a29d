const DECIMAL = ["m", "", "k", "M", "G", "T", "P", "E"];
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/**
 * A quantity with at most three decimals, in a form that Kubernetes gives back unchanged.
 * Any other would differ from what is stored, and so be written again for ever.
 */
export function canonicalQuantity(text: string): string {
  const [, whole = "0", fraction = "", suffix = ""] = /^(\d+)(?:\.(\d{1,3}))?(\w*)$/.exec(text) ?? [];
  const thousandths = BigInt(whole + fraction.padEnd(3, "0"));
  if (thousandths === 0n) return "0";
  if (!suffix.endsWith("i"))
    return shortest((thousandths * 1000n ** BigInt(DECIMAL.indexOf(suffix))) / 1000n, 1000n, DECIMAL);
  const bytes = (thousandths * 1024n ** BigInt(BINARY.indexOf(suffix)) + 999n) / 1000n;
  return bytes % 1024n === 0n ? shortest(bytes, 1024n, BINARY) : shortest(bytes * 1000n, 1000n, DECIMAL);
}

function shortest(amount: bigint, step: bigint, [suffix = "", ...larger]: readonly string[]): string {
  return larger.length > 0 && amount % step === 0n
    ? shortest(amount / step, step, larger)
    : `${amount}${suffix}`;
}
