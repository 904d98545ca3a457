<?php

declare(strict_types=1);

// Runs the test* methods of tests/*Test.php, or of the files given, and prints TAP.

require __DIR__ . '/../bootstrap.php';
require __DIR__ . '/TestCase.php';

$tests = [];
foreach (array_slice($argv, 1) ?: glob(__DIR__ . '/*Test.php') as $file) {
    require_once $file;
    $class = basename($file, '.php');
    foreach (get_class_methods($class) as $method) {
        if (str_starts_with($method, 'test')) {
            $tests[] = [$class, $method];
        }
    }
}

echo "TAP version 13\n1..", count($tests), "\n";

$failed = false;
foreach ($tests as $index => [$class, $method]) {
    $line = sprintf("%d - %s::%s\n", $index + 1, $class, $method);
    try {
        (new $class())->$method();
        echo "ok $line";
    } catch (Throwable $error) {
        $failed = true;
        echo "not ok $line", preg_replace('/^/m', '# ', (string) $error), "\n";
    }
}

exit($failed ? 1 : 0);
