type Church a = (a -> a) -> a -> a

two, three, five :: Church a
two f x = f (f x)
three f x = f (f (f x))
five = add three two

add, times :: Church a -> Church a -> Church a
add m n f x = m f (n f x)
times m n f = m (n f)

power :: Church a -> Church (a -> a) -> Church a
power m n = n m

main :: IO ()
main = print (times (power five three) (power two (times two five)) (\n -> n + 1) (0 :: Integer))
