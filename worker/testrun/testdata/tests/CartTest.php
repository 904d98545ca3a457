<?php
it('adds an item', function () { expect(1 + 1)->toBe(2); });
it('totals: with tax', function () { expect(10)->toBe(12); });
test('later', function () {})->skip();
it('counts', function (int $n) { expect($n)->toBeInt(); })->with([1, 2]);
