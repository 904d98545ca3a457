require('./absent');

it('never', () => {});
