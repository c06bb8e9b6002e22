// Runs a flash image for 1.1 seconds. The UART goes to standard output, and the time of each edge
// of the LED, in microseconds, to standard error.
import { readFileSync } from 'node:fs';
import { GPIOPinState, Simulator } from 'rp2040js';

const { rp2040, clock } = new Simulator();
const fail = (_, message) => {
  throw new Error(message);
};
// The model warns of registers that it does not have, which a real chip does.
const warn = (name, message) => /^Unimplemented peripheral/.test(message) || fail(name, message);
rp2040.logger = { debug() {}, info() {}, warn, error: fail };
rp2040.flash.set(readFileSync(process.argv[2]));
rp2040.core.PC = 0x10000000;
rp2040.uart[0].onByte = (byte) => process.stdout.write(Buffer.of(byte));
rp2040.gpio[25].addListener((now, before) => {
  if (now === GPIOPinState.High || before === GPIOPinState.High) {
    console.error(String(Math.round(clock.micros)));
  }
});
while (clock.micros < 1_100_000) {
  const { core } = rp2040;
  clock.tick(core.waiting ? clock.nanosToNextAlarm || 1e9 : (core.executeInstruction() * 1e9) / rp2040.clkSys);
  if (core.waiting && clock.micros + clock.nanosToNextAlarm / 1000 > 1_100_000) break;
}
