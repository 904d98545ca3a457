<?php
test('other', function () { expect(true)->toBeTrue(); });
