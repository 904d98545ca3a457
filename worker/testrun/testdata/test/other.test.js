it('other', () => {});
