const assert = require('assert');

describe('cart', () => {
  it('adds', () => assert.strictEqual(1 + 1, 2));
  it('totals', () => assert.strictEqual(10, 12));
  it.skip('later', () => {});
});
