// Lets the stand-ins of `standalone/web-socket.js` take part in what the hooks do for a real
// socket. The hooks cannot see a stand-in by themselves, since it is not the browser's object.
import { defineProperty, report } from './core.js';
import { isHolding, sendUnlessHeld } from './hold.js';

/** Makes the reports and the hold available to that script. */
export const shareWithMocks = () =>
  defineProperty(Performance, Symbol.for('mendwright.mocks'), {
    value: { isHolding, report, sendUnlessHeld },
  });
