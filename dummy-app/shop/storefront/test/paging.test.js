import assert from 'node:assert/strict';
import { test } from 'node:test';

import { paginate } from '../src/paging.js';

const letters = ['a', 'b', 'c', 'd', 'e', 'f'];

test('paginate returns the requested page', () => {
  assert.deepEqual(paginate(letters, '2', 3), { items: ['d', 'e', 'f'], page: 2, pageCount: 2, total: 6 });
});

test('paginate moves a page out of range to the nearest one', () => {
  assert.equal(paginate(letters, '9', 3).page, 2);
  assert.equal(paginate(letters, '-1', 3).page, 1);
  assert.equal(paginate(letters, 'soon', 3).page, 1);
});

test('an empty list has one empty page', () => {
  assert.deepEqual(paginate([], '1'), { items: [], page: 1, pageCount: 1, total: 0 });
});
