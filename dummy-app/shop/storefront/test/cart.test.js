import assert from 'node:assert/strict';
import { test } from 'node:test';

import { addItem, cartCookie, cartTotal, readCart, removeItem } from '../src/cart.js';

test('a cart survives its cookie', () => {
  const cart = { 'mug-moss': 2, 'towel-linen': 1 };
  assert.deepEqual(readCart(`theme=dark; ${cartCookie(cart)}`), cart);
});

test('unknown products and bad quantities in the cookie are dropped', () => {
  assert.deepEqual(readCart('cart=gone=1&mug-moss=-3&mug-ink=lots&bowl-rice=2'), { 'bowl-rice': 2 });
});

test('a line holds at most 99', () => {
  assert.deepEqual(addItem({ 'mug-moss': 98 }, 'mug-moss', 5), { 'mug-moss': 99 });
});

test('removing a product leaves the others', () => {
  assert.deepEqual(removeItem({ 'mug-moss': 2, 'mug-ink': 1 }, 'mug-moss'), { 'mug-ink': 1 });
});

test('the total uses catalogue prices', () => {
  assert.equal(cartTotal({ 'mug-moss': 2, 'towel-linen': 1 }), 3750);
});
