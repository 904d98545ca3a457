import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createApp } from '../src/app.js';
import { readCart } from '../src/cart.js';

const handle = createApp({
  place: async (email, lines) => ({ id: 7, email, total: lines[0].amount }),
});

const get = (url) => handle({ method: 'GET', url });
const post = (url, body, cookie) => handle({ method: 'POST', url, body, cookie });
const cartOf = (response) => readCart(response.headers['set-cookie']);

test('the front page lists products with prices', async () => {
  const { status, body } = await get('/');
  assert.equal(status, 200);
  assert.match(body, /Moss mug/);
  assert.match(body, /£14\.00/);
});

test('search ignores letter case', async () => {
  const { body } = await get('/?q=LINEN');
  assert.match(body, /Linen napkins/);
  assert.doesNotMatch(body, /Moss mug/);
});

test('the search text is escaped', async () => {
  const { body } = await get(`/?q=${encodeURIComponent('"><script>')}`);
  assert.match(body, /&quot;&gt;&lt;script&gt;/);
  assert.doesNotMatch(body, /<script>/);
});

test('adding a product puts it in the cart', async () => {
  const response = await post('/cart/add', 'sku=mug-moss&quantity=2');
  assert.equal(response.status, 303);
  assert.deepEqual(cartOf(response), { 'mug-moss': 2 });
});

test('adding a product again raises its quantity', async () => {
  const response = await post('/cart/add', 'sku=mug-moss&quantity=1', 'cart=mug-moss=1');
  assert.equal(cartOf(response)['mug-moss'], 2);
});

test('a quantity out of range is refused', async () => {
  for (const quantity of ['0', '10', '1.5', 'two', '']) {
    assert.equal((await post('/cart/add', `sku=mug-moss&quantity=${quantity}`)).status, 400);
  }
});

test('checkout places the order and empties the cart', async () => {
  const response = await post('/checkout', 'email=buyer@example.com', 'cart=mug-moss=2');
  assert.match(response.body, /Order 7 is placed for buyer@example\.com\. It came to £28\.00/);
  assert.deepEqual(cartOf(response), {});
});

test('checkout needs an email address', async () => {
  assert.equal((await post('/checkout', 'email=nobody', 'cart=mug-moss=2')).status, 400);
});
