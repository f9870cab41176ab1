insert into product values (1, 'Stoneware mug', 18.50), (2, 'Cast-iron teapot', 64.00), (3, 'Linen apron', 32.00);
